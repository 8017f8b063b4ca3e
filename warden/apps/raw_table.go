package apps

import (
	"strings"
	"sync"

	"aromba/warden/nginx"
)

// A directive is one that raw nginx may have.
type directive struct {
	levels level
	// shape is a pattern for its values with a space between them, and example one that fits.
	shape, example string
	// judge is for values that a shape cannot settle, and opens for a block. Both may change the words.
	judge func(r *rawText, values []string, in scope) error
	opens func(r *rawText, statement *nginx.Statement, in scope) (inner scope, err error)
}

const (
	aTime = `(\d{1,8}(ms|[smhdwMy])?){1,3}`
	aSize = `\d{1,12}[kKmMgG]?`
	// aBuffer is taken from memory that all sites share, for each request.
	aBuffer = `(\d{1,6}|(\d{1,3}|1024)[kK]|1[mM])`
	aHeader = `[\w-]+`
	aType   = `[\w.+-]+/[\w.+-]+`
	aZone   = `zone=[\w-]+:(\d{2,3}[kK]|[12]?\d[mM]|3[0-2][mM])`
)

// directives is the allow list. Each acts on the app's own requests alone, and none has nginx
// open a file by a way that follows links: that rules out autoindex and auth_basic_user_file.
var directives = sync.OnceValue(func() map[string]directive {
	table := map[string]directive{}
	for names, rule := range map[string]directive{
		"absolute_redirect chunked_transfer_encoding etag gzip gzip_static gzip_vary log_not_found port_in_redirect proxy_buffering " +
			"proxy_ignore_client_abort proxy_intercept_errors proxy_request_buffering proxy_socket_keepalive real_ip_recursive sendfile " +
			"server_name_in_redirect server_tokens tcp_nodelay tcp_nopush": {inSite, `(?i:on|off)`, "on;", nil, nil},
		"client_body_timeout keepalive_timeout proxy_connect_timeout proxy_next_upstream_timeout proxy_read_timeout proxy_send_timeout " +
			"send_timeout": {inSite, aTime, "60s;", nil, nil},
		"client_max_body_size gzip_min_length limit_rate limit_rate_after":  {inSite, aSize, "10m;", nil, nil},
		"client_body_buffer_size proxy_buffer_size proxy_busy_buffers_size": {inSite, aBuffer, "128k; (1m at most)", nil, nil},
		"keepalive_requests gzip_comp_level proxy_next_upstream_tries":      {inSite, `\d{1,6}`, "5;", nil, nil},
		"limit_conn_status limit_req_status":                                {inSite, `[45]\d\d`, "429;", nil, nil},
		"proxy_hide_header proxy_pass_header real_ip_header":                {inSite, aHeader, "X-Name;", nil, nil},
		"charset_types gzip_types":                                          {inSite, `\*|` + aType + `( ` + aType + `)*`, "text/css application/json;", nil, nil},
		"allow deny":                                                        {inSite | inLimit, `all|[\da-fA-F.:]+(/\d+)?`, "192.0.2.0/24;", nil, nil},

		"autoindex":           {inSite, `off`, "off; (a listing could follow a link)", nil, nil},
		"charset":             {inSite, `[\w-]+`, "utf-8;", nil, nil},
		"default_type":        {inSite, aType + `(; ?charset=[\w-]+)?`, "text/plain;", nil, nil},
		"expires":             {inSite, `off|epoch|max|(modified )?[+@-]?` + aTime + `|\$\w+`, "30d;", (*rawText).texts, nil},
		"gzip_disable":        {inSite, `msie6`, "msie6;", nil, nil},
		"gzip_proxied":        {inSite, `[a-z_ -]+`, "any;", nil, nil},
		"if_modified_since":   {inSite, `off|exact|before`, "before;", nil, nil},
		"internal":            {inLocation, ``, ";", nil, nil},
		"proxy_buffers":       {inSite, `([1-9]|[12]\d|3[0-2]) ` + aBuffer, "8 16k; (32 of 1m at most)", nil, nil},
		"proxy_http_version":  {inSite, `1\.[01]`, "1.1;", nil, nil},
		"proxy_next_upstream": {inSite, `[\w ]+`, "error timeout;", nil, nil},
		"set_real_ip_from":    {inSite, `(\d+(\.\d+){3}|[\da-fA-F]*:[\da-fA-F:]+)(/\d+)?`, "192.0.2.0/24;", nil, nil},

		"add_header add_trailer":            {inSite, aHeader + ` .*`, "X-Frame-Options DENY;", (*rawText).texts, nil},
		"proxy_set_header":                  {inSite, aHeader + ` .*`, "Host $host;", (*rawText).texts, nil},
		"proxy_cache_bypass proxy_no_cache": {inSite, `.+`, "$http_upgrade;", (*rawText).texts, nil},
		// Their other form is a pattern, which can name variables.
		"proxy_cookie_domain proxy_cookie_path proxy_redirect": {inSite, `[^~].*`, "off;", (*rawText).texts, nil},

		"return":     {inSite, `\d{3}( .*)?|https?://.*`, "301 https://example.com$request_uri;", (*rawText).texts, nil},
		"set":        {inSite, `\$\w+ .*`, "$NAME value;", (*rawText).set, nil},
		"limit_conn": {inSite, `[\w-]+ \d{1,5}`, "NAME 10;", (*rawText).limit, nil},
		"limit_req":  {inSite, `zone=[\w-]+( (burst=\d+|delay=\d+|nodelay))*`, "zone=NAME burst=20 nodelay;", (*rawText).limit, nil},

		"root":       {inSite, `.+`, "public;", (*rawText).root, nil},
		"alias":      {inLocation, `.+`, "public/;", (*rawText).alias, nil},
		"index":      {inSite, `\w[\w.-]*( \w[\w.-]*)*`, "index.html;", nil, nil},
		"try_files":  {inServer | inLocation, `\S+( \S+)+`, "$uri $uri/ /index.html;", (*rawText).tryFiles, nil},
		"error_page": {inSite, `(\d{3} )+(=\d* )?\S+`, "404 /404.html;", (*rawText).errorPage, nil},
		"rewrite":    {inSite, `\S+ \S+( (last|break|redirect|permanent))?`, "^/old$ /new permanent;", (*rawText).rewrite, nil},
		"proxy_pass": {inLocation | inIf, `https?://[^$]+`, "http://127.0.0.1:3000; (with no variable)", (*rawText).proxyPass, nil},

		"location":     {inServer | inLocation, `.+`, "/docs/ { ... }", nil, (*rawText).location},
		"if":           {inServer | inLocation, `\(.+\)`, "($request_method = POST) { ... }", nil, (*rawText).condition},
		"limit_except": {inLocation, `[A-Z ]+`, "GET { deny all; }", nil, opening(inLimit)},
		"types":        {inServer | inLocation, ``, "{ application/wasm wasm; }", nil, (*rawText).types},

		"map":                {inHTTP, `.+ \$\w+`, "$http_upgrade $NAME { default upgrade; }", nil, (*rawText).mapping},
		"limit_conn_zone":    {inHTTP, `\S+ ` + aZone, "$binary_remote_addr zone=NAME:10m; (32m at most)", (*rawText).zone, nil},
		"limit_req_zone":     {inHTTP, `\S+ ` + aZone + ` rate=\d{1,6}r/[sm]`, "$binary_remote_addr zone=NAME:10m rate=5r/s; (32m at most)", (*rawText).zone, nil},
		"upstream":           {inHTTP, `[\w-]+`, "NAME { server 127.0.0.1:3000; }", nil, (*rawText).upstream},
		"server":             {inUpstream, `.+`, "127.0.0.1:3000 weight=2;", (*rawText).upstreamServer, nil},
		"keepalive":          {inUpstream, `[1-9]\d?|1[01]\d|12[0-8]`, "16; (128 at most)", nil, nil},
		"ip_hash least_conn": {inUpstream, ``, ";", nil, nil},
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = rule
		}
	}
	return table
})

func opening(level level) func(*rawText, *nginx.Statement, scope) (scope, error) {
	return func(_ *rawText, _ *nginx.Statement, in scope) (scope, error) {
		in.level = level
		return in, nil
	}
}
