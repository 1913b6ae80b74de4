package breakdown

import "testing"

func FuzzParseOrder(f *testing.F) {
	for _, text := range []string{"name", "free", "memory:usage", "nvidia.com/gpu:requested", ":", "a:b:limit"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		order, err := ParseOrder(text)
		if err != nil {
			return
		}
		if text != string(order.Column) && text != string(order.Resource)+":"+string(order.Column) {
			t.Errorf("a part of %q is lost in %+v", text, order)
		}
	})
}
