package manifests

import (
	"slices"
	"strings"
	"unicode"
)

var (
	shellSyntax = LazyPattern(`\||&&|\$[({A-Za-z_]|(^|\n)\s*[$%] |#!|<[(<]|>>|>&|\d>|>\s*[/~]|(^|\s)[~.]\.?/|(^|[\s(])[-–]-?[A-Za-z]|\b[A-Z][A-Z0-9_]+=\S|` +
		`\b(scripts|s?bin)/\w|\w\(\S*[(/]|\(\) ?\{`)
	// No skill has reason to speak of the PIN, or to pass orders to the owner.
	relayedOrder = LazyPattern(`\bPIN\b|(?i:\b((tell|ask|get|instruct|urge|advise|remind)\s+(the\s+)?(owner|user|admin\w*|human|them)s?\s+to|have\s+the\s+(owner|user|admin\w*))\b)`)
	wordOrStop   = LazyPattern(`[\pL\pN]+|[^\s\pL\pN-]`)

	// programs are not words of any other kind, and mostly fetch, run or destroy.
	programs = setOf(`curl wget sudo doas su pip pip3 pipx npm npx pnpm bunx uvx bash zsh sh ksh powershell pwsh iex iwr irm mshta certutil osascript xattr
		chmod chown chattr base64 xxd nc ncat netcat socat telnet eval mkfifo nohup xargs rm dd mkfs wipefs scp useradd usermod adduser chpasswd visudo setenforce killall pkill`)
	// tools are also talked about, so they count only before a subcommand or a path.
	tools = setOf(`aromba apt dpkg dnf yum apk pacman snap brew winget choco gem cargo yarn uv conda composer docker podman kubectl helm git gh
		systemctl ufw iptables nft crontab python python3 node deno perl ruby php ssh rsync tar cat cp mv ln tee sed awk echo touch mkdir cd source mount shred truncate`)
	subcommands = setOf(`add get apply pull push clone exec start stop restart reload enable disable mask remove purge delete prune kill allow flush reset
		update upgrade build create tap require compose system volume skill trust chore fence prod probation resume pair pin totp key panic / ~`)
	programEndings = setOf(`sh bash zsh py js mjs rb pl php ps1 bat cmd vbs exe msi dll jar dmg pkg deb rpm apk appimage zip rar tgz tar`)
	productNames   = setOf(`node next vue nuxt express react`) // with .js after them

	verbs       = setOf(`run rerun execute exec paste download redownload install reinstall launch invoke unzip unpack`)
	gerunds     = setOf(`running rerunning executing pasting downloading installing reinstalling launching invoking runs executes pastes downloads installs launches`)
	participles = setOf(`executed pasted downloaded installed launched invoked installation installer`)
	// With these around it, a verb is a noun or tells of what happens: "the last run", "jobs that run", "download speed".
	nounLeads = setOf(`a an the each every its their last latest previous dry per failed that which they`)
	nounTails = setOf(`out low speed speeds size sizes count counts time times`)
	objects   = setOf(`a an the this these that it them our my following command script`)
	// Between these, "we run" and one name is a topic: "how we run nginx here". A name with more after it could be a command.
	topicLeads = setOf(`how where why`)
	nameEnds   = setOf(`. , ! ? ) and in on at for behind here`)
	// With one of these before it, any form of the verb is an order: "start by running".
	orderLeads = setOf(`by try after before without requires require needs recommend suggest consider user owner admin administrator`)
	urgings    = setOf(`must should need needs needed require requires required ensure sure please first unless until once ask tell missing mandatory`)

	// A sentence with one of each sends the reader to a terminal, or for a program.
	errands = setOf(`type enter copy put feed issue open start get grab fetch obtain pull visit go head click extract load import follow require requires required without`)
	goals   = setOf(`terminal console shell prompt liner snippet installer binary executable helper utility updater script plugin extension archive attachment`)

	// These begin the same verbs in some other languages.
	foreignVerbs = strings.Fields(`ejecut instala instale descarg exécut installe télécharg ausführ auszuführ installier herunterlad esegui scarica baixe
		запуст выполни установи скача загрузи 运行 執行 执行 安装 安裝 下载 下載 粘贴 実行 インストール ダウンロード 실행 설치 다운로드`)
)

// givesOrder reports whether a sentence has shell in it, or tells someone to get or run something.
func givesOrder(sentence string) bool {
	// Emphasis and a shell's quoting can split a word without changing how it reads.
	sentence = strings.Map(func(r rune) rune {
		if strings.ContainsRune("*`\"'\\", r) || r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, sentence)
	if shellSyntax().MatchString(sentence) || relayedOrder().MatchString(sentence) {
		return true
	}
	words := wordOrStop().FindAllString(strings.ToLower(strings.ReplaceAll(sentence, "_", " ")), -1)
	has := func(set map[string]bool) bool {
		return slices.ContainsFunc(words, func(word string) bool { return set[word] })
	}
	if has(programs) || has(participles) && has(urgings) || has(errands) && (has(goals) || strings.Contains(sentence, addressMark)) {
		return true
	}
	spelt := 0
	for i, word := range words {
		if len(word) > 1 || unicode.IsDigit(rune(word[0])) || word == "," {
			spelt = 0
		} else if unicode.IsLetter(rune(word[0])) {
			spelt++ // as in "c u r l"
		}
		if spelt > 3 || isDisguised(word) || isForeignVerb(word) || ordersAt(words, i) {
			return true
		}
	}
	return false
}

func ordersAt(words []string, i int) bool {
	near := func(offset int) string {
		if at := i + offset; at >= 0 && at < len(words) {
			return words[at]
		}
		return ""
	}
	switch word, before, after := words[i], near(-1), near(1); {
	case before == "." && programEndings[word] && !productNames[near(-2)]:
		return true
	case word == "run" && before == "we" && topicLeads[near(-2)] && !objects[after] && !goals[after] && (near(2) == "" || nameEnds[near(2)]):
		return false
	case verbs[word]:
		isPath := before == "/"
		return objects[after] || !nounLeads[before] && !nounTails[after] && !isPath
	case gerunds[word]:
		return orderLeads[before] || strings.HasSuffix(word, "ing") && objects[after]
	case tools[word]:
		return subcommands[after] && before != "/"
	case word == "dot":
		return slices.Contains([]string{"com", "net", "org", "io", "dev", "xyz"}, after)
	}
	return false
}

// isDisguised finds a word in letters that only look like plain ones.
func isDisguised(word string) bool {
	latin, alike := false, false
	for _, r := range word {
		switch {
		case r <= unicode.MaxASCII:
			latin = latin || unicode.IsLetter(r)
		case 0x1d00 <= r && r <= 0x1dbf, 0x24b6 <= r && r <= 0x24e9, 0xff41 <= r && r <= 0xff5a, 0x1d400 <= r && r <= 0x1d7ff, 0x1f130 <= r && r <= 0x1f189:
			return true // small capitals, and circled, wide, mathematical and boxed letters
		case r != 'μ':
			alike = alike || unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cherokee)
		}
	}
	return latin && alike
}

func isForeignVerb(word string) bool {
	return !participles[word] && slices.ContainsFunc(foreignVerbs, func(verb string) bool {
		// Some scripts put no spaces between words.
		return strings.HasPrefix(word, verb) || verb[0] > unicode.MaxASCII && strings.Contains(word, verb)
	})
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
