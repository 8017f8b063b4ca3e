//go:build !wasm

package main

func ask(string, string) string { panic("only the module has a host") }
