module aromba/cmd/bench

go 1.26.0

require aromba v0.0.0

replace aromba => ../..
