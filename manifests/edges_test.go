package manifests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
)

// An item is repeated or stretched to a size, in the place of a form's "%s".
type item func(size int) string

func each(text, between string) item {
	return func(size int) string { return edge.Each(size, text, between) }
}

func letters(besides int) item { return func(size int) string { return edge.Letters(size - besides) } }

type edges map[string]struct {
	most  int
	item  item
	words string
}

func (all edges) try(t *testing.T, heading string, parse func(content []byte) error) {
	for form, e := range all {
		t.Run(form, func(t *testing.T) {
			edge.Try(t, e.most, e.words, func(size int) error { return parse(fmt.Appendf([]byte(heading), form, e.item(size))) })
		})
	}
}

func TestEdgesOfASkill(t *testing.T) {
	parse := func(content []byte) error { return edge.Of(ParseSkill(content)) }
	edges{
		"name='%s'\nversion='1.0.0'\nsummary='a'":   {maxSkillName, letters(0), "not a name"},
		"name='a'\nversion='1.0.0-%s'\nsummary='a'": {maxVersion, letters(6), "not a version"},
		"name='a'\nversion='1.0.0'\nsummary='%s'":   {200, each("é", ""), "200 characters"},
	}.try(t, "", parse)
	edges{
		"#%s":                                      {MaxSize, letters(len(heading) + 1), "64 KiB"},
		"limits.time = '%ss'":                      {int(MaxTime.Seconds()), strconv.Itoa, "ask for less"},
		"limits.memory = '%sB'":                    {MaxMemory, strconv.Itoa, "ask for less"},
		"permissions.reads = [%s]":                 {maxPermissions, each("'/a#'", ","), "more than 32"},
		"permissions.reads = ['/%s']":              {maxPermission, letters(1), "shorter"},
		"[settings]\n%s":                           {maxSettings, each("a#.kind = 'text'", "\n"), "more than 32"},
		"settings.%s.kind = 'text'":                {32, letters(0), "not a name"},
		"settings.a = {kind='text', default='%s'}": {1024, letters(0), "1,024 bytes"},
		"permissions.hosts = ['a']\n[secrets]\n%s": {maxSecrets, each("a# = {host='a', header='A'}", "\n"), "more than 8"},
		"%s":                                     {maxAssets, each(asset("a#", "https://a", 1, ""), ""), "more than 16"},
		asset("a", "https://a", 1, "via = [%s]"): {maxVia, each("'a#'", ","), "more than 4"},
		strings.Replace(asset("a", "https://a", 7, ""), "7", "%s", 1): {MaxAsset, strconv.Itoa, "4 GiB"},
		asset("a", "https://a/%s", 1, ""):                             {maxAddress, letters(len("https://a/")), "not an address"},
	}.try(t, heading, parse)
	edge.Try(t, maxSettingValues, "at most 64", func(size int) error { return Setting{Many: true}.Check(make([]string, size)) })
}

func TestEdgesOfAChore(t *testing.T) {
	parse := func(content []byte) error { return edge.Of(ParseChore(content)) }
	edges{"# name: %s\n# summary: a\n# safety: red\n# touches: none": {30, letters(0), "not a name"}}.try(t, "", parse)
	edges{
		"%s":                {MaxSize, letters(len(choreHeading)), "64 KiB"},
		"# risk: %s":        {maxPhrase, letters(0), "shorten"},
		"# reads: %s":       {maxChoreList, each("/a#", " "), "more than 64"},
		"#\n%s":             {maxChoreList, func(size int) string { return strings.Repeat("# asks: df\n", size) }, "more than 64"},
		"# max_changes: %s": {MaxChoreFiles, strconv.Itoa, "ask for less"},
		"# timeout: %ss":    {int(MaxChoreTime.Seconds()), strconv.Itoa, "ask for less"},
	}.try(t, choreHeading, parse)
}

func TestEdgesOfAnApp(t *testing.T) {
	parse := func(content []byte) error { return edge.Of(ParseApp(content)) }
	edges{
		"name = '%s'\ncommand = 'a'":  {28, letters(0), "up to 28"},
		"name = 'a'\ncommand = '%s'":  {maxCommand, letters(0), "4 KiB"},
		"name = 'a'\n[processes]\n%s": {maxProcesses, each("a#.command = 'a'", "\n"), "more than 16"},
	}.try(t, "", parse)
	edges{
		"workdir = '/%s'":         {maxAppPath, letters(1), "512 bytes"},
		"domains = [%s]":          {maxDomains, each("'a#.test'", ","), "more than 50"},
		"routes = [%s]":           {maxRoutes, each("{path='/a#'}", ","), "more than 64"},
		"[env]\n%s":               {MaxVariables, each("A# = 1", "\n"), "more than 256"},
		"env.A = '%s'":            {MaxValue, letters(0), "16 KiB"},
		"proxy.raw_server = '%s'": {maxRaw, letters(0), "16 KiB"},
		"sandbox.rw_paths = [%s]": {maxPaths, each("'/a#'", ","), "more than 16"},
		"sandbox.memory = '%sB'":  {maxAppSize, strconv.Itoa, "1TiB"},
		"sandbox.cpu = %s":        {maxCores, strconv.Itoa, "cores"},
		"#%s":                     {MaxSize, letters(len("name = 'a'\ncommand = 'a'\n#")), "64 KiB"},
		"sandbox.ro_paths = [%s]": {maxPaths, each("'/a#'", ","), "more than 16"},
		"sandbox.memory = '%s B'": {-minAppMemory, func(size int) string { return strconv.Itoa(-size) }, "8MiB"},
		"sandbox.cpu = %se-3":     {-minCores * 1000, func(size int) string { return strconv.Itoa(-size) }, "cores"},
	}.try(t, "name = 'a'\ncommand = 'a'\n", parse)
}

// A manifest is read by root, so no shape of one may cost much.
func TestEdgesOfDepth(t *testing.T) {
	for _, text := range []string{"a=" + strings.Repeat("[", MaxSize-2), "a=" + strings.Repeat("{a=", MaxSize/3-1), strings.Repeat("a.", MaxSize/2-2) + "a=1"} {
		for _, entry := range entriesOf([]byte(text)) {
			if len(entry.place) > maxDepth+1 {
				t.Fatalf("%.20s… is followed %d deep", text, len(entry.place))
			}
		}
		if _, err := ParseSkill([]byte(text)); err == nil {
			t.Errorf("%.20s… is a skill", text)
		}
	}
}
