package prometheus

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
)

const seven = `[{"metric":{},"values":[[1,"7"]]}]`

func matrixOf(notes, result string) string {
	return `{"status":"success",` + notes + `"data":{"resultType":"matrix","result":` + result + `}}`
}

// replies has the fault of each, or nothing for one that is whole.
var replies = map[string]string{
	matrixOf("", seven): "",
	matrixOf(`"isPartial":false,"infos":["not a counter"],`, seven):                               "",
	matrixOf(`"warnings":["PromQL info: metric might not be a counter"],`, seven):                 "",
	matrixOf(`"warnings":["PromQL info: not a counter","store b is down"],`, seven):               "warning: store b is down",
	matrixOf(`"warnings":["PromQL warning: encountered a mix of histograms and floats"],`, seven): "may be partial",
	matrixOf(`"isPartial":true,`, seven):                                                          "isPartial",
	matrixOf(`"isPartial":"true",`, seven):                                                        "malformed",
	matrixOf("", "null"):                                                                          "holds no matrix",
	matrixOf("", "[null]"):                                                                        "lacks its labels or its values",
	matrixOf("", `[{"metric":{}}]`):                                                               "lacks its labels or its values",
	matrixOf("", `[{"values":[[1,"7"]]}]`):                                                        "lacks its labels or its values",
	matrixOf("", `[{"metric":{},"values":[null]}]`):                                               "not a time and a value",
	matrixOf("", `[{"metric":{},"values":[[1]]}]`):                                                "not a time and a value",
	matrixOf("", `[{"metric":{},"values":[[1,null]]}]`):                                           "malformed",
	matrixOf("", `[{"metric":{},"histograms":[[1,null]]}]`):                                       "malformed",
	matrixOf("", seven)[:70]:                                                                      "not that of Prometheus' API",
	"{}":                                                                                          "not that of Prometheus' API",
	"":                                                                                            "not that of Prometheus' API",
	`{"status":"success"}`:                                                                        "holds no matrix",
	`{"status":"success","data":{"resultType":"vector","result":[]}}`:                             "holds no matrix",
	`{"status":"error","errorType":"execution","error":"no memory"}`:                              "execution: no memory",
}

func TestOnlyAWholeReplyIsRead(t *testing.T) {
	for body, fault := range replies {
		matrix, err := decodeReply(http.StatusOK, []byte(body), model.ValMatrix)
		if fault == "" && (err != nil || len(matrix) != 1 || matrix[0].Values[0].Value != 7) ||
			fault != "" && (matrix != nil || !strings.Contains(fmt.Sprint(err), fault)) {
			t.Errorf("%s: got %v, %v; want %q", body, matrix, err, fault)
		}
	}
}

func FuzzDecodeReply(f *testing.F) {
	for body := range replies {
		f.Add([]byte(body))
	}
	f.Add([]byte(matrixOf("", `[{"metric":{},"histograms":[[1.5,{"count":"1","sum":"1","buckets":[[0,"1","2","1"],null]}]]}]`)))
	f.Fuzz(func(t *testing.T, body []byte) {
		matrix, _ := decodeReply(http.StatusOK, body, model.ValMatrix)
		for _, series := range matrix {
			if len(series.Values)+len(series.Histograms) == 0 {
				t.Errorf("an empty series: %v", series)
			}
		}
		// The observer writes it out again.
		if _, err := json.Marshal(matrix); err != nil {
			t.Error(err)
		}
	})
}
