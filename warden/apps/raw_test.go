package apps

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/nginx"
)

// rawOf returns what a shop's raw nginx is rendered as, on one line.
func rawOf(server, http string) (string, error) {
	v := Version{Run: 7, Ports: map[string]int{"web": 10001}, App: manifests.App{
		Name: "shop", Workdir: "/srv/shop", Processes: map[string]manifests.Process{"web": {}},
		Routes: []manifests.Route{{Path: "/api", To: "web"}}, Proxy: manifests.Proxy{RawServer: server, RawHTTP: http},
	}}
	own, shared, err := raw(v)
	return strings.Join(strings.Fields(nginx.Format(append(shared, own...))), " "), err
}

// refusesRaw takes, for each part of a message, texts that must be refused with it. A "|||" ends raw_http.
func refusesRaw(t *testing.T, cases map[string][]string) {
	t.Helper()
	for want, texts := range cases {
		for _, text := range texts {
			if rendered, err := rawOf(halves(text)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\ngave %q and %v, not %q", text, rendered, err, want)
			}
		}
	}
}

func halves(text string) (server, http string) {
	if http, server, both := strings.Cut(text, "|||"); both {
		return server, http
	}
	return text, ""
}

func TestForbiddenDirectivesInEverySpelling(t *testing.T) {
	for name := range strings.FieldsSeq(`access_log error_log include load_module ssl_certificate ssl_certificate_key content_by_lua
		lua_package_path perl perl_require js_import js_content listen server_name disable_symlinks resolver proxy_store proxy_cache_path
		proxy_cache proxy_temp_path proxy_bind client_body_temp_path client_body_in_file_only auth_basic_user_file auth_request mirror ssi
		dav_methods fastcgi_pass uwsgi_pass grpc_pass stub_status log_format geo user env open_file_cache merge_slashes http`) {
		for _, spelling := range []string{
			`%s x;`, `"%s" x;`, `'%s' x;`, "\t%s\r\nx\n;", "gzip on;%s x;", "# c\n%s x;", "gzip on; #;\n%s x;", `%s x { }`,
			`add_header A "b\\";%s x;`, `add_header A b#;%s x;`, `add_header A 'b"';%s x;#'`, `add_header A ${host};%s x;`,
			`location /a { %s x; }`, `location /a{if ($host){%s x;}}`, `location /a { limit_except GET { %s x; } }`,
			`%s x; |||`, `upstream shop_a { %s x; } |||`,
		} {
			refusesRaw(t, map[string][]string{"known to be harmless": {fmt.Sprintf(spelling, name), fmt.Sprintf(spelling, strings.ToUpper(name))}})
		}
	}
}

func TestRawStaysInItsBlock(t *testing.T) {
	refusesRaw(t, map[string][]string{
		"stray":                 {`} server { gzip on;`, `gzip on; }`, `location /a { } } gzip on;`, `{ gzip on; }`, `;`, `} |||`},
		"lacks":                 {`location /a {`, `gzip on`, `gzip on }`, `gzip on\;`, `add_header A "b"c;`, "gzip on # ;"},
		"never closed":          {`add_header A "b;`, `add_header A "b\";`},
		"takes only map":        {`gzip on; |||`, `server { } |||`, `root /srv/shop; |||`},
		"cannot stand":          {`server { }`, `server 127.0.0.1:81;`, `alias a/;`},
		"top of raw_http":       {`map $host $shop_a { }`, `upstream shop_a { }`},
		"form of it":            {`gzip on { }`, `location /a;`, `add_header A "b\r\nSet-Cookie: c";`, `autoindex on;`, `proxy_buffers 999 1m;`, `client_body_buffer_size 1g;`},
		"no include":            {`map $host $shop_a { include /etc/shadow; } |||`, `map $host $shop_a { "include" /etc/shadow; } |||`, `map $host $shop_a { a b { } } |||`},
		"not a type":            {`types { include /etc/shadow; }`},
		"nests blocks":          {strings.Repeat(`location /a {`, 100)},
		"a route serves":        {`location /api/ { }`, `location ^~ /api/ { }`, `location = /api { }`, `location =/api { }`, `location /api { }`},
		"getting certificates":  {`location = /.well-known/acme-challenge/a { }`, `location /.well-known/acme-challenge/ { }`},
		`its line 2, "include"`: {"gzip on;\ninclude a;"},
	})
}

func TestRawServesNoFileOutsideTheFolder(t *testing.T) {
	refusesRaw(t, map[string][]string{
		"not in the app's own folder": {`root /etc;`, `root "/etc";`, `root /;`, `root /srv/shop-old;`, `root //srv//./;`, `root /SRV/shop;`, `location /a/ { alias /etc/; }`, `location /a { if ($host) { root /etc; } }`},
		`".."`:                        {`root /srv/shop/../blog;`, `root ../blog;`, `location /a/ { alias a/../../; }`},
		"has a character":             {`root /srv/shop/$arg_a;`, `root /srv/shop/${http_a};`, `root $document_root;`, `root a\\b;`, `location ~ /a(.*) { alias a/$1; }`},
		"could leave":                 {`location /a { alias a/; }`, `location /a { alias /srv/shop; }`, `location = /a { alias .; }`, `location ~ /a { alias a; }`, `location ~/a/ { alias a/; }`},
		"could lead out": {
			`try_files /../blog/a =404;`, `try_files $arg_a =404;`, `try_files $uri $request_uri;`, `try_files -old/a =404;`, `try_files $uri./a =404;`,
			`try_files $uri /$1;`, `try_files $uri /a$is_args$args$host;`, `try_files $uri a;`,
			`error_page 404 /../blog/a;`, `error_page 404 /$arg_a;`, `error_page 404 $http_a;`,
			`rewrite ^ /../blog/a break;`, `rewrite ^ /$arg_a last;`, `rewrite ^ $request_uri;`, `rewrite ^/a(.*)$ /$1;`, `rewrite ^/a/(.*)$ /.$1;`,
			`rewrite ^/a/(.*)$ $1;`, `rewrite ^/a/(.*)$ /$1/b;`, `rewrite ^/a/(..) /$1;`, `rewrite ^/a/|/b/(.*)$ /$1;`, `rewrite ^ -old/a;`,
		},
		"form of it": {`index ../blog/a;`, `index /a;`, `index $arg_a;`},
		"condition":  {`if (-f /etc/shadow) { }`, `if ( -e $arg_a ) { }`, `if ( ) { }`},
	})
}

func TestRawReachesOnlyWhatTheAppMay(t *testing.T) {
	cases := map[string][]string{}
	for want, targets := range map[string][]string{
		"dashboard's":    {`127.0.0.1:9740`, `localhost:9740`, `127.9.9.9:09740`, `[::1]:9740`, `[::ffff:127.0.0.1]:9740`, `10.0.0.1:9740`},
		"nginx itself":   {`127.0.0.1:80`, `localhost:443`, `192.168.1.1:443`},
		"is not allowed": {`127.0.0.1`, `localhost`, `LOCALHOST:9740`, `127.1:9740`, `2130706433:9740`, `0x7f.1:9740`, `0.0.0.0:9740`, `[::]:9740`, `a@127.0.0.1:9740`, `admin.example.com`, `example.com:8080`, `169.254.0.1:8080`, `192.0.2.1:8080`, `blog_backend`, `UNIX:/run/a.sock`},
		"own folder":     {`unix:/run/aromba/warden.sock`, `unix:/srv/shop-old/a.sock`, `unix://run/a.sock`},
		`".."`:           {`unix:/srv/shop/../../run/a.sock`, `unix:../a.sock`},
		"too long":       {`unix:` + strings.Repeat("a", 100)},
	} {
		for _, target := range targets {
			cases[want] = append(cases[want], `location /a { proxy_pass http://`+target+`; }`, `location /a { proxy_pass "https://`+target+`"; }`, `upstream shop_a { server `+target+`; } |||`)
		}
	}
	cases["no variable"] = []string{`location /a { proxy_pass http://$host; }`, `location /a { proxy_pass http://127.0.0.1:$arg_a; }`, `location /a { proxy_pass $arg_a; }`, `location /a { proxy_pass HTTP://web; }`}
	cases["max_fails"] = []string{`upstream shop_a { server 127.0.0.1:3000 resolve; } |||`}
	refusesRaw(t, cases)
}

func TestRawKeepsToItsOwnNames(t *testing.T) {
	refusesRaw(t, map[string][]string{
		"begin it with shop_": {
			`set $args a;`, `set $limit_rate 1;`, `set $blog_a 1;`, `set $shopping 1;`, `map $host $http_host { } |||`, `map $host $connection_upgrade { } |||`,
			`location ~ (?<http_host>.*) { }`, `location ~(?P<host>.*) { }`, `if ($uri ~ "(?<blog_a>.)") { }`, `rewrite (?<a>.) /a;`, `map $uri $shop_a { ~(?<a>.) 1; } |||`,
			`upstream localhost { } |||`, `limit_req_zone $host zone=blog:1m rate=1r/s; |||`, `limit_conn_zone $host zone=blog:1m; |||`,
		},
		"other kind":     {`location ~ "(?'host'.*)" { }`, `location ~ "(?x)( ?<host>.)" { }`, `location ~ (*LIMIT_MATCH=1)a { }`},
		"usual variable": {`return 200 $blog_key;`, `add_header A "${blog_key}";`, `if ($blog_key) { }`, `return 200 $app4_blog_key;`, `map $shop_a $shop_a { } |||`, `return 200 $;`},
		"already":        {`map $host $shop_a { } map $shop_a $SHOP_A { } |||`, `map $host $shop_a { } ||| set $shop_a 1;`},
		"only one":       {`set $shop_a a; set $shop_a $shop_a$shop_a;`, `if ($uri ~ (.*)) { set $shop_a $1$1; }`, `error_page 404 /a?$args$args;`},
		"old query":      {`rewrite ^ /a?$args last;`, `rewrite ^ /a?b;`},
		"both a capture": {`map $uri $shop_a { ~(.) 1; } ||| location ~ (.*) { return 200 $1$shop_a; }`},
		"not a zone":     {`limit_req zone=blog;`, `limit_conn shop_a 1;`},
		"32m at most":    {`limit_conn_zone $host zone=shop_a:33m; |||`, `limit_conn_zone $host zone=shop_a:1g; |||`},
		"4 zones":        {`limit_conn_zone a zone=shop_a:1m; limit_conn_zone a zone=shop_b:1m; limit_conn_zone a zone=shop_c:1m; limit_conn_zone a zone=shop_d:1m; limit_conn_zone a zone=shop_e:1m; |||`},
		"form of it":     {`proxy_redirect ~(?<host>.) /;`, `proxy_cookie_path ~(?<host>.) /;`},
	})
	names := map[string]bool{}
	for app, variable := range map[string]string{"a": "a_b_c", "a-b": "a_b_c", "http": "http_host"} {
		name, err := (&rawText{Version: Version{App: manifests.App{Name: app}}}).ownName(variable)
		if testbed.Must(t, err); names[name] || name == variable {
			t.Errorf("%s's $%s is shared, as $%s", app, variable, name)
		}
		names[name] = true
	}
}

// everydayRaw has what must be allowed, and how it is rendered if that differs.
var everydayRaw = map[string]string{
	`gzip on; gzip_types text/css application/json; client_max_body_size 50M; allow 10.0.0.0/8; deny all;`:                "",
	`add_header Content-Security-Policy "default-src 'self'; img-src data:" always;`:                                      "",
	`proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for; proxy_redirect off; proxy_read_timeout 90;`:             "",
	`location = /robots.txt { return 200 "User-agent: *\nDisallow: /\n"; }`:                                               "",
	`location ~* "\\.(?:css|js)$" { expires 30d; try_files $uri $uri.html $uri/ /index.html?$args; }`:                     "",
	`error_page 502 503 =200 /away.html; location @away { return 301 https://example.com$request_uri; }`:                  "",
	`rewrite ^/old(.*)$ /new$1 permanent;`:                                                                                "",
	`if ($request_method = "") { return 405; }`:                                                                           `if ( $request_method = "" ) { return 405; }`,
	`root "my files"; location /b/ { alias /srv/shop/b/; }`:                                                               `root "/srv/shop/my files"; location /b/ { alias /srv/shop/b/; }`,
	`location /v1/ { rewrite ^/v1/(.*)$ /$1 break; proxy_pass http://web; }`:                                              `location /v1/ { rewrite (?s)^/v1/(.*)$ /$1 break; proxy_pass http://127.0.0.1:10001; }`,
	`location /a/ { proxy_pass http://unix:/srv/shop/run/a.sock:/b/; }`:                                                   `location /a/ { proxy_pass http://unix:/var/lib/aromba-apps/sockets/shop.7/run/a.sock:/b/; }`,
	`map $http_upgrade $APP_how { default upgrade; "" close; } ||| proxy_set_header Connection $shop_how;`:                `map $http_upgrade $app4_shop_how { default upgrade; "" close; } proxy_set_header Connection $app4_shop_how;`,
	`location ~ ^/u/(?<shop_id>\d+) { return 302 /user/$shop_id; }`:                                                       `location ~ "^/u/(?<app4_shop_id>\\d+)" { return 302 /user/$app4_shop_id; }`,
	`upstream shop_all { server localhost:3000 weight=2; keepalive 8; } ||| location /c { proxy_pass http://shop_all/; }`: `upstream app4_shop_all { server localhost:3000 weight=2; keepalive 8; } location /c { proxy_pass http://app4_shop_all/; }`,
	`limit_req_zone $host zone=shop_slow:1m rate=5r/s; ||| limit_req zone=shop_slow burst=9;`:                             `limit_req_zone $host zone=app4_shop_slow_1c00b238:1m rate=5r/s; limit_req zone=app4_shop_slow_1c00b238 burst=9;`,
}

func TestEverydayRawIsAllowed(t *testing.T) {
	for text, want := range everydayRaw {
		if want == "" {
			want = text
		}
		if got, err := rawOf(halves(text)); got != want || err != nil {
			t.Errorf("%s\ngave %s\nand %v", text, got, err)
		}
	}
}

func TestTheManualListsEveryDirective(t *testing.T) {
	manual, err := os.ReadFile("../../docs/app-rules.md")
	testbed.Must(t, err)
	for name := range directives() {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/app-rules.md lacks %s", name)
		}
	}
}

func FuzzRaw(f *testing.F) {
	for text := range everydayRaw {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		server, http := halves(text)
		own, shared, _ := raw(Version{App: manifests.App{Name: "shop", Workdir: "/srv/shop", Proxy: manifests.Proxy{RawServer: server, RawHTTP: http}}})
		read, err := nginx.Parse(nginx.Format(append(shared, own...)))
		testbed.Must(t, err)
		eachStatement(read, func(statement nginx.Statement) {
			if name := statement.Name(); name == "include" || (name == "root" || name == "alias") && !manifests.Within(statement.Words[1], "/srv/shop") && len(shared) == 0 {
				t.Errorf("%q came through", statement.Words)
			}
		})
	})
}

func eachStatement(statements []nginx.Statement, visit func(nginx.Statement)) {
	for _, statement := range statements {
		visit(statement)
		eachStatement(statement.Block, visit)
	}
}
