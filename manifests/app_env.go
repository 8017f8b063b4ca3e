package manifests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The limits of an app's environment, wherever it comes from.
const (
	MaxVariables = 256
	MaxValue     = 16 << 10
)

var (
	variableName = LazyPattern(`^[A-Za-z_]\w{0,127}$`)

	// These have a program load or run code that its command does not name.
	loadsCode        = LazyPattern(`^(?i:LD_PRELOAD|LD_LIBRARY_PATH|LD_AUDIT|NODE_OPTIONS|PYTHONSTARTUP|BASH_ENV|ENV|PROMPT_COMMAND)$`)
	loadsCodeForRoot = LazyPattern(`^(?i:PATH|HOME|IFS|LD_\w+|GCONV_PATH|LOCPATH|GLIBC_TUNABLES|OPENSSL_(CONF|ENGINES|MODULES)|SHELLOPTS|PS4|` +
		`PYTHON(PATH|HOME|USERBASE|WARNINGS|PYCACHEPREFIX|PLATLIBDIR)|NODE_PATH|PERL5?(LIB|OPT)|RUBY(LIB|OPT)|GEM_(HOME|PATH)|` +
		`CLASSPATH|(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS|PHPRC|PHP_INI_SCAN_DIR|LUA_(INIT|C?PATH)|DOTNET_STARTUP_HOOKS)$`)
)

// CheckVariable refuses a name that an app's environment may not have: in its manifest, its env file or its secrets.
func CheckVariable(name string, forRoot bool) error {
	switch {
	case !variableName().MatchString(name):
		// What was meant as a value may have landed here, so it is not repeated.
		return errors.New("a variable's name is up to 128 letters, digits and underscores, and begins with no digit")
	case name == "PORT":
		return errors.New("PORT is set for each process; remove it, and if the program needs a fixed port, give that as its port in the manifest")
	case loadsCode().MatchString(name):
		return fmt.Errorf("%s makes a program load other code, so no app may set it; remove it, and pass what you need in the command", name)
	case forRoot && loadsCodeForRoot().MatchString(name):
		return fmt.Errorf("%s decides what code a program loads, so an app that runs as root may not set it; remove it", name)
	}
	return nil
}

func (a *App) takeEnv(written map[string]literal) error {
	if len(written) > MaxVariables {
		return a.FaultAt(overLimit(MaxVariables), "env")
	} else if len(written) > 0 {
		a.Env = map[string]string{}
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value, err := written[name].text, CheckVariable(name, a.User == "root")
		if err == nil && (len(value) > MaxValue || !IsLine(strings.ReplaceAll(value, "\t", ""))) {
			err = fmt.Errorf(`a value here is one line of up to %d KiB; set another with "aromba app secret %s %s"`, MaxValue>>10, a.Name, name)
		}
		a.Env[name] = value
		if err != nil {
			return a.FaultAt(err, "env", name)
		}
	}
	return nil
}
