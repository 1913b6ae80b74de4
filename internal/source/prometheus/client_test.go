package prometheus

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestQueryRangeSendsTheCredentialsAndLimitsTheResponse(t *testing.T) {
	const response = `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1,"7"]]}]}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer token" {
			t.Errorf("the credentials are %q", got)
		}
		fmt.Fprint(w, response)
	}))
	defer server.Close()
	httpConfig := filepath.Join(t.TempDir(), "http.yml")
	if err := os.WriteFile(httpConfig, []byte("authorization: {credentials: token}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for limit, wantRefused := range map[int64]bool{0: false, 10: true} {
		client, err := NewClient(Options{URL: server.URL, HTTPConfigFile: httpConfig, MaxResponseBytes: limit})
		if err != nil {
			t.Fatal(err)
		}
		matrix, err := client.QueryRange(t.Context(), "up", Range{})
		_, refused := errors.AsType[*http.MaxBytesError](err)
		if refused != wantRefused || !refused && (len(matrix) != 1 || matrix[0].Values[0].Value != 7) {
			t.Errorf("with a limit of %d: got %v, %v", limit, matrix, err)
		}
	}
}

func TestHTTPConfigAsPeopleSaveIt(t *testing.T) {
	const clean = "authorization:\n  credentials_file: token\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for content, wantError := range map[string]string{
		clean: "", "\ufeff" + clean: "", strings.ReplaceAll(clean, "\n", "\r\n"): "", utf16: "",
		strings.ReplaceAll(clean, "\n", "\r"):  "",
		"---\n# none\n---\n" + clean + "---\n": "",
		clean + "---\n" + clean:                "more than one", clean + "tls: {}\n": "line 3: field tls not found",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "http.yml"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := loadHTTPConfig(filepath.Join(dir, "http.yml"))
		switch {
		case wantError != "":
			if err == nil || !strings.Contains(err.Error(), wantError) {
				t.Errorf("%q: got %v, want %q", content, err, wantError)
			}
		case err != nil || got.Authorization == nil || got.Authorization.CredentialsFile != filepath.Join(dir, "token"):
			t.Errorf("%q: got %v, %v", content, got.Authorization, err)
		}
	}
}

func TestAQueryIsSentAgainByGETWithTheURLsOwnParameters(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		if got := r.URL.String(); got != "/base/api/v1/query_range?extra=1&end=2.5&query=up&start=1&step=0.5" {
			t.Errorf("got %s", got)
		}
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":[]}}`)
	}))
	defer server.Close()
	client, err := NewClient(Options{URL: server.URL + "/base/?extra=1"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.QueryRange(t.Context(), "up", Range{time.Unix(1, 0), time.UnixMilli(2500), time.Second / 2}); err != nil {
		t.Error(err)
	}
}
