package sdk

import (
	"reflect"
	"testing"

	"aromba/sdk/abi"
)

func TestTheWarmUpMakesEveryRequest(t *testing.T) {
	warmed := map[string]bool{}
	server := &Server{host: func(request string, _ []byte) (abi.Reply, error) {
		warmed[request] = true
		return abi.Reply{}, nil
	}}
	server.askOneOfEach()

	asked := map[string]bool{}
	server.host = func(request string, _ []byte) (abi.Reply, error) {
		asked[request] = true
		return abi.Reply{}, nil
	}
	for _, method := range reflect.ValueOf(server).Methods() {
		if method.Type().NumOut() != 2 { // it cannot fail, so it asks nothing
			continue
		}
		var arguments []reflect.Value
		for parameter := range method.Type().Ins() {
			arguments = append(arguments, reflect.Zero(parameter))
		}
		if method.Type().IsVariadic() {
			arguments = arguments[:len(arguments)-1]
		}
		method.Call(arguments)
	}
	if len(asked) == 0 || !reflect.DeepEqual(asked, warmed) {
		t.Errorf("a skill can ask for %v, and the warm-up asks for %v", asked, warmed)
	}
}
