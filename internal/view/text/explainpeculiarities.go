package text

import "fmt"

// peculiarities follows the figures that it qualifies.
func (p *explainPage) peculiarities() {
	if p.Virtual {
		p.paragraph("This is a virtual node. Its size is made up, so it is in no pool and no total.")
	}
	if p.Fargate {
		p.paragraph("This Fargate node is made for one pod: no other pod can start there.")
	}
	for _, size := range p.Provisioned {
		p.paragraph(fmt.Sprintf("The pod requests %s of the %s of %s that Fargate provisioned, and bills for.",
			size.RequestedRatio, size.Resource.Human(size.Amount), size.Resource))
	}
	for _, account := range p.Accounts {
		if account.Claimed > 0 {
			p.paragraph(describeClaimed(account.Resource, account.Claimed))
		}
	}
}
