package main

import (
	"html/template"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
)

type page struct {
	Title  string
	Blocks []block
}

type block struct {
	Kind, Text, Name, Unit string
	Value                  float64
	Options                []struct {
		Text  string
		Value float64
	}
	Formula  any
	Decimals int
	Columns  []string
	Rows     [][]struct {
		Text    string
		Formula any
	}
}

// values has what each name stands for.
type values map[string]float64

// show goes down the page once, since a formula uses only what is above it.
func (p page) show(w io.Writer, entered url.Values) {
	v := values{}
	for _, b := range p.Blocks {
		switch number, err := strconv.ParseFloat(entered.Get(b.Name), 64); {
		case b.Kind == "result":
			v[b.Name] = v.of(b.Formula)
		case err == nil:
			v[b.Name] = number
		case b.Kind == "choice":
			v[b.Name] = b.Options[0].Value
		default:
			v[b.Name] = b.Value
		}
	}
	form.Execute(w, map[string]any{"Page": p, "Values": v})
}

// of works a formula out: a number, a name, or a list of an operation and its operands.
func (v values) of(formula any) float64 {
	switch formula := formula.(type) {
	case float64:
		return formula
	case string:
		return v[formula]
	case []any:
		var x []float64
		for _, operand := range formula[1:] {
			x = append(x, v.of(operand))
		}
		return apply(formula[0], x)
	}
	return math.NaN()
}

func apply(operation any, x []float64) float64 {
	a, b, sum := x[0], x[min(1, len(x)-1)], 0.0
	for _, each := range x {
		sum += each
	}
	truth := map[bool]float64{true: 1}
	if result, known := map[any]float64{
		"+": a + b, "-": a - b, "*": a * b, "/": a / b,
		"<": truth[a < b], "<=": truth[a <= b], ">": truth[a > b], ">=": truth[a >= b], "==": truth[a == b], "!=": truth[a != b],
		"and": truth[a != 0 && b != 0], "or": truth[a != 0 || b != 0], "not": truth[a == 0],
		"if":  map[bool]float64{true: b, false: x[len(x)-1]}[a != 0],
		"pow": math.Pow(a, b), "sqrt": math.Sqrt(a), "log": math.Log(a), "abs": math.Abs(a),
		"round": math.Round(a), "floor": math.Floor(a), "ceil": math.Ceil(a), "min": slices.Min(x), "max": slices.Max(x), "sum": sum,
	}[operation]; known {
		return result
	}
	return math.NaN()
}

// Shown is a formula's value as text, with a dash for what is no number.
func (v values) Shown(formula any, decimals int) string {
	if value := v.of(formula); math.Abs(value) < 1e15 {
		return strconv.FormatFloat(value, 'f', decimals, 64)
	}
	return "–"
}

// form escapes every text, as a product should whatever Aromba has checked.
var form = template.Must(template.New("").Parse(head + `<title>{{.Page.Title}}</title>
<h1>{{.Page.Title}}</h1>
<form>{{range $b := .Page.Blocks}}
{{if eq .Kind "heading"}}<h2>{{.Text}}</h2>
{{- else if eq .Kind "text"}}<p>{{.Text}}
{{- else if eq .Kind "number"}}<p><label>{{.Text}} <input type="number" step="any" name="{{.Name}}" value="{{$.Values.Shown .Name -1}}"> {{.Unit}}</label>
{{- else if eq .Kind "checkbox"}}<p><label><input type="checkbox" name="{{.Name}}" value="1"{{if index $.Values .Name}} checked{{end}}> {{.Text}}</label>
{{- else if eq .Kind "choice"}}<p><label>{{.Text}} <select name="{{.Name}}">
	{{- range .Options}}<option value="{{.Value}}"{{if eq .Value (index $.Values $b.Name)}} selected{{end}}>{{.Text}}{{end}}</select></label>
{{- else if eq .Kind "result"}}<p>{{.Text}}: <b>{{$.Values.Shown .Name .Decimals}}</b> {{.Unit}}
{{- else if eq .Kind "table"}}<table><caption>{{.Text}}</caption><tr>{{range .Columns}}<th>{{.}}{{end}}
	{{- range .Rows}}<tr>{{range .}}<td>{{if eq .Formula nil}}{{.Text}}{{else}}{{$.Values.Shown .Formula $b.Decimals}}{{end}}{{end}}{{end}}</table>
{{- end}}{{end}}
<p><button>Work it out</button> <a href="/">Your pages</a></form>`))
