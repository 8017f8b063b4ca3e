package instrument

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

const (
	maxFormula = 300 // bytes
	maxDepth   = 20
	maxName    = 24

	nameLetters = "abcdefghijklmnopqrstuvwxyz0123456789_"
	// formulaLetters leaves no way to write a string, a list, a lambda or a comment.
	formulaLetters = nameLetters + " .,()+-*/<>=!"
)

// A Tree is a formula that needs no parser: a number, a name, or a list of an operation's name and its operands.
type Tree any

// An operation takes from least to most numbers. Truth is 1, and anything but 0 is true.
type operation struct {
	least, most int
	apply       func(x []float64) float64
}

// operations is the whole language. None loops, so a formula takes a step for each of its parts.
var operations = map[string]operation{
	"+":   {2, 2, func(x []float64) float64 { return x[0] + x[1] }},
	"-":   {2, 2, func(x []float64) float64 { return x[0] - x[1] }},
	"*":   {2, 2, func(x []float64) float64 { return x[0] * x[1] }},
	"/":   {2, 2, func(x []float64) float64 { return x[0] / x[1] }},
	"<":   {2, 2, func(x []float64) float64 { return truth(x[0] < x[1]) }},
	"<=":  {2, 2, func(x []float64) float64 { return truth(x[0] <= x[1]) }},
	">":   {2, 2, func(x []float64) float64 { return truth(x[0] > x[1]) }},
	">=":  {2, 2, func(x []float64) float64 { return truth(x[0] >= x[1]) }},
	"==":  {2, 2, func(x []float64) float64 { return truth(x[0] == x[1]) }},
	"!=":  {2, 2, func(x []float64) float64 { return truth(x[0] != x[1]) }},
	"and": {2, 2, func(x []float64) float64 { return truth(x[0] != 0 && x[1] != 0) }},
	"or":  {2, 2, func(x []float64) float64 { return truth(x[0] != 0 || x[1] != 0) }},
	"not": {1, 1, func(x []float64) float64 { return truth(x[0] == 0) }},
	"if": {3, 3, func(x []float64) float64 {
		if x[0] == 0 {
			return x[2]
		}
		return x[1]
	}},

	"pow":   {2, 2, func(x []float64) float64 { return math.Pow(x[0], x[1]) }},
	"sqrt":  {1, 1, func(x []float64) float64 { return math.Sqrt(x[0]) }},
	"log":   {1, 1, func(x []float64) float64 { return math.Log(x[0]) }},
	"abs":   {1, 1, func(x []float64) float64 { return math.Abs(x[0]) }},
	"round": {1, 1, func(x []float64) float64 { return math.Round(x[0]) }},
	"floor": {1, 1, func(x []float64) float64 { return math.Floor(x[0]) }},
	"ceil":  {1, 1, func(x []float64) float64 { return math.Ceil(x[0]) }},
	"min":   {2, maxBlocks, slices.Min[[]float64]},
	"max":   {2, maxBlocks, slices.Max[[]float64]},
	"sum": {1, maxBlocks, func(x []float64) (sum float64) {
		for _, each := range x {
			sum += each
		}
		return sum
	}},
}

// Language tells an author what a formula can be.
const Language = "a formula has numbers, the names of blocks above it, + - * / < <= > >= == != and or not, A if TEST else B, " +
	"and pow(x, y), sqrt(x), log(x), abs(x), round(x), floor(x), ceil(x), min(x, y, ...), max(x, y, ...), sum(x, ...)"

var errBeyond = errors.New("its formula goes beyond the language: " + Language)

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// parse uses Starlark's parser, and nothing else of Starlark.
func parse(text string) (syntax.Expr, error) {
	return new(syntax.FileOptions).ParseExpr("formula", text, 0)
}

func isName(name string) bool {
	if name == "" || len(name) > maxName || name[0] == '_' || strings.Trim(name, nameLetters) != "" {
		return false
	}
	parsed, _ := parse(name)
	_, isNoKeyword := parsed.(*syntax.Ident)
	return isNoKeyword
}

// compile returns a formula's tree, and its value. It knows only the given names, so none can lead back to itself.
func compile(text string, values map[string]float64) (Tree, float64, error) {
	if text == "" || len(text) > maxFormula {
		return nil, 0, fmt.Errorf("a formula has 1 to %d bytes; make a long one into several results", maxFormula)
	} else if strings.Trim(text, formulaLetters) != "" {
		return nil, 0, errBeyond
	}
	parsed, err := parse(text)
	if err != nil {
		return nil, 0, fmt.Errorf("%w; %s", err, Language)
	}
	return translate(parsed, values, 1)
}

// translate refuses every kind of node that it does not name.
func translate(node syntax.Expr, values map[string]float64, depth int) (Tree, float64, error) {
	if depth > maxDepth {
		return nil, 0, fmt.Errorf("a formula is at most %d deep; use sum(), or several results", maxDepth)
	}
	var name string
	var operands []syntax.Expr
	switch node := node.(type) {
	case *syntax.Literal:
		value, isFloat := node.Value.(float64)
		if whole, isWhole := node.Value.(int64); isWhole {
			value = float64(whole)
		} else if !isFloat {
			return nil, 0, errHuge
		}
		if value >= maxNumber {
			return nil, 0, errHuge
		}
		return value, value, nil
	case *syntax.Ident:
		if value, known := values[node.Name]; known {
			return node.Name, value, nil
		}
		return nil, 0, fmt.Errorf("its formula uses %.30q, which no block above it has for a name", node.Name)
	case *syntax.ParenExpr:
		return translate(node.X, values, depth+1)
	case *syntax.UnaryExpr:
		name, operands = node.Op.String(), []syntax.Expr{node.X}
		if node.Op == syntax.MINUS || node.Op == syntax.PLUS {
			operands = []syntax.Expr{&syntax.Literal{Value: 0.0}, node.X}
		}
	case *syntax.BinaryExpr:
		name, operands = node.Op.String(), []syntax.Expr{node.X, node.Y}
	case *syntax.CondExpr:
		name, operands = "if", []syntax.Expr{node.Cond, node.True, node.False}
	case *syntax.CallExpr:
		if function, isNamed := node.Fn.(*syntax.Ident); isNamed {
			name, operands = function.Name, node.Args
		}
	}
	operation, known := operations[name]
	if !known || len(operands) < operation.least || len(operands) > operation.most {
		return nil, 0, errBeyond
	}
	tree, numbers := []Tree{name}, []float64{}
	for _, operand := range operands {
		branch, number, err := translate(operand, values, depth+1)
		if err != nil {
			return nil, 0, err
		}
		tree, numbers = append(tree, branch), append(numbers, number)
	}
	return tree, operation.apply(numbers), nil
}
