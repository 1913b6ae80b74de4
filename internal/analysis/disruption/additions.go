package disruption

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
)

// Addition is some new nodes of a pool.
type Addition struct {
	Pool string
	// Zone may be empty.
	Zone  string
	Count int
}

// ParseAddition reads POOL=N or POOL:ZONE=N.
func ParseAddition(text string) (Addition, error) {
	where, number, _ := strings.Cut(text, "=")
	pool, zone, _ := strings.Cut(where, ":")
	count, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || count < 0 || pool == "" {
		return Addition{}, fmt.Errorf("%q should be POOL=N or POOL:ZONE=N, with a whole number of nodes", text)
	}
	return Addition{Pool: strings.TrimSpace(pool), Zone: strings.TrimSpace(zone), Count: count}, nil
}

// templatesFor has the pool's largest node for each zone to which an addition may go.
func (s *simulator) templatesFor(addition Addition) []scaleup.Template {
	own := s.catalog.Largest(addition.Pool)
	if addition.Zone == "" || len(own) == 0 {
		return own
	}
	at := slices.IndexFunc(own, func(t scaleup.Template) bool { return t.Zone == addition.Zone })
	return []scaleup.Template{{Like: own[max(at, 0)].Like, Zone: addition.Zone}}
}

func (s *simulator) checkAdditions() error {
	total := 0
	for _, addition := range s.question.Add {
		if _, err := nearest.Pool(s.view.Books, addition.Pool); err != nil {
			return err
		}
		switch zones := s.catalog.Zones(); {
		case addition.Count > scaleup.MostNodes-total:
			return fmt.Errorf("at most %d nodes can be added", scaleup.MostNodes)
		case addition.Zone != "" && !slices.Contains(zones, addition.Zone):
			return nearest.Unknown("zone", addition.Zone, zones)
		case len(s.templatesFor(addition)) == 0:
			return fmt.Errorf("the pool %s has no node that a new one could be like", addition.Pool)
		}
		total += addition.Count
	}
	return nil
}

// addEvenly spreads the additions over their pools' zones before it is known which nodes go.
// Those in a lost domain are lost with it.
func (s *scenario) addEvenly() {
	for _, addition := range s.question.Add {
		s.added = s.added.WithEvenly(s.templatesFor(addition), addition.Count)
	}
	s.added = slices.DeleteFunc(s.added, func(nodes scaleup.Nodes) bool {
		return len(s.catalog.Usable([]scaleup.Template{nodes.Template})) == 0
	})
}

// addWhereNeeded puts the additions that name no zone where the pods need them, and spreads the rest.
func (s *scenario) addWhereNeeded() error {
	var unzoned []Addition
	var choices []scaleup.Template
	for _, addition := range s.question.Add {
		switch templates := s.catalog.Usable(s.templatesFor(addition)); len(templates) {
		case 0:
			return fmt.Errorf("new nodes of the pool %s would be among those that are lost; "+
				"name another zone, as in POOL:ZONE=N", addition.Pool)
		case 1:
			s.added = s.added.With(templates[0], addition.Count)
		default:
			unzoned, choices = append(unzoned, addition), append(choices, templates...)
		}
	}
	if len(unzoned) == 0 {
		return nil
	}
	var needed scaleup.Plan
	if left, _ := s.try(nil, nil); len(left) > 0 {
		needed = s.fewestNodes(left, choices).Plan
	}
	for _, addition := range unzoned {
		for i := range needed {
			if nodes := &needed[i]; s.catalog.Pool(nodes.Template) == addition.Pool {
				count := min(nodes.Count, addition.Count)
				s.added = s.added.With(nodes.Template, count)
				nodes.Count, addition.Count = nodes.Count-count, addition.Count-count
			}
		}
		s.added = s.added.WithEvenly(s.catalog.Usable(s.templatesFor(addition)), addition.Count)
	}
	return nil
}

// ZoneMatters is the cause for an added node that helps only in some of its pool's zones.
const ZoneMatters finding.Cause = "zone_matters"

// checkOtherZones is for drains in turn, as in an upgrade, where whoever adds the spare node may not choose its zone.
func (s *scenario) checkOtherZones() (findings finding.List) {
	chosen := s.added
	defer func() { s.added = chosen }()
	for _, addition := range s.question.Add {
		templates := s.templatesFor(addition)
		if s.question.Event != Drain || len(templates) < 2 {
			continue
		}
		isOfPool := func(nodes scaleup.Nodes) bool { return s.catalog.Pool(nodes.Template) == addition.Pool }
		others := slices.DeleteFunc(slices.Clone(chosen), isOfPool)
		var helpful []string
		for _, template := range templates {
			s.added = others.With(template, addition.Count)
			if _, isSure := s.try(nil, nil); isSure {
				helpful = append(helpful, template.Zone)
			}
		}
		s.added = chosen
		if _, isSure := s.try(nil, nil); isSure && len(helpful) < len(templates) {
			detail := ZoneMatters.With(addition.Pool, strings.Join(helpful, " or "))
			findings = append(findings, finding.DependsOnZone.About(detail, finding.Named("Pool", addition.Pool)...))
		}
	}
	return findings
}
