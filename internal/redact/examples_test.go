package redact

import "strings"

// Keys are put together from parts, so that no scanner takes them for real.
var (
	random = "Zq3xT8vLm2Kd9RwB" + "7nYc4HsJ6pFg1VaE" + "5uXo0NiWkC8tQr2M" + "bD7hGy4LzS9eAj3P"
	hex    = "9f86d081884c7d65" + "9a2feaa0c55ad015" + "a3bf4f1b2b0b822c" + "d15d6c15b0f00a08"
	jwt    = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxIn0." + random[:43]
)

// expand fills in an example. R20 stands for that many random bytes and H32 for hexadecimal ones.
var expand = strings.NewReplacer("R20", random[:20], "R36", random[:36], "R43", random[:43], "R64", random,
	"H32", hex[:32], "H40", hex[:40], "H64", hex, "JWT", jwt, "¦", "").Replace

// split returns the text of an example, and what it must become. Its secrets stand in «guillemets».
func split(example string) (text, want string, count int) {
	for i, part := range strings.FieldsFunc("\x01"+expand(example), func(r rune) bool { return r == '«' || r == '»' }) {
		text += part
		if i%2 == 1 {
			part, count = Mark, count+1
		}
		want += part
	}
	return text[1:], want[1:], count
}

// anywhere are examples that hold in the middle of any line.
var anywhere = strings.Split(strings.TrimSpace(`
«sk¦-R43»
«sk¦-proj-R20_R43-x»
«sk¦-ant-api03-R64»,
«gh¦p_R36» «gh¦s_R36» «github¦_pat_11R20_R43» «gl¦pat-R20»
x«gh¦p_R36»
«AK¦IAIOSFODNN7EXAMPLE» «AI¦zaR36» «ya29¦.R64» «GOC¦SPX-R36»
«xo¦xb-1234567890-1234567890123-R20» «sk¦_live_R20» «wh¦sec_R36»
«np¦m_R36» «py¦pi-AgEIcHlwaS5vcmcR43» «hf¦_R36» «SG¦.R20.R43»
«gs¦k_R43» «xa¦i-R64» «dop¦_v1_H64» «hv¦s.R36»
«AGE-SECRET¦-KEY-1QQPZRFR7ZZ2WCV5HS3V9W8XK4J6DMT0NLUYEGA7C2P5SQ9XW4VQ8K3H6D»
«123456789:A¦AR36» at https://api.telegram.org/bot«123456789:A¦AR36»/getMe
https://api.telegram.org/bot«123456:ABC-R20»/getMe
«JWT».
{"log":"started\n«sk¦-R43»\n"}
/cb?next=%2F%3Fk%3D«sk¦-R43»
https://hooks.slack.com/services/«T000/B000/R20» https://discord.com/api/webhooks/«1234/R64»
root:«$6¦$salt$R64»:19000:0:99999:7:::
ann:«$2¦b$12$R43./» «$y¦$j9T$R20$R43» «$argon2¦id$v=19$m=65536,t=3,p=4$R20$R43»
tls.crt «LS0tLS1CRUdJTiBQUklWQVRF¦IEtFWS0tLS0tCR64»
postgres://app:«hunter2»@db:5432/shop
redis://:«p@ss/w0rd»@cache/0
amqp://app:«p%40ss»@mq
https://«R36»@github.com/a/b.git
next=postgres%3A%2F%2Fapp%3A«hunter2»%40db
"mysql:\/\/app:«hunter2»@db\/shop"
app:«hunter2»@tcp(db:3306)/shop
"GET /login?user=ann&password=«hunter2»&x HTTP/1.1"
/maps?key=«abc»&access_token=«def»&sig=«ghi»&X-Amz-Signature=«H64»
next=%2Flogin%3Fpassword%3D«hunter2»%26user%3Dann
app --password «hunter2» --verbose
app --db-password=«hunter2» --api-key «abc» -token '«a b»'
["app","--password","«a b»","-v"]
mysql -u root -p«hunter2» shop
/usr/bin/mysqldump -uroot -p'«a b»' shop
sshpass -p «hunter2» ssh -p 22 host
curl -s -u ann:«hunter2» https://example.com
curl --user "ann:«a b»" https://example.com
redis-cli -h cache -a «hunter2» ping
["redis-cli", "-a", "«hunter2»"]
docker login -u ann -p «hunter2» registry
machine example.com login ann password «swordfish»
Authorization: Bearer «abc»
curl -H 'authorization: Basic «YW5uOmh1bnRlcjI=»' example.com
{"Authorization":["Bearer «abc»"],"Accept":["*/*"]}
"Authorization: Digest «username=ann, response=H32»" sent
proxy_set_header Authorization "Basic «YW5uOmh1bnRlcjI=»";
sent Bearer «R20» upstream
sent Cookie: «a=b; session=c» from ann
{"set-cookie":"«id=a; Path=/»"}
X-Api-Key: «abc»
the key is «H32»
using token «R43» for ann
the secret for the shop was «R43»
new password is «hunter2» now
login with password: «swordfish»
PGPASSWORD=«hunter2» psql -h db
user=ann password=«p&s;s,w"rd!» port=5
Server=db;Uid=ann;Pwd=«hunter2»;Database=shop
(password=«hunter2»)
STRIPE_KEY=«abc» SECRET_KEY_BASE=«def» DB_PASS=«ghi» MYSQL_PWD=«jkl» DB_PASSWORD_PROD=«mno»
aws_secret_access_key = «/R20/R20»
PaSsWoRd=«hunter2»
Environment="DB_PASSWORD=«a b»" "USER=ann"
{"password":"«a \" b\\»","user":"ann"}
{"apiKey": "«a b»", "clientSecret": "«c»", "password": «1234», "n": 1}
{"body":"{\"password\":\"«a \\\" b»\",\"user\":\"ann\"}"}
{\x22password\x22:\x22«a b»\x22}
%7B%22password%22%3A%22«hunter2»%22%7D
{"password":["«a","b»"],"user":["ann"]}
{"name":"DB_PASSWORD","value":"«a b»"}
{"auth": "«R20R20»"}
'password' => '«a b»',
$config['db']['password'] = '«a b»';
define( 'DB_PASSWORD', '«a b»' );
define('NONCE_SALT', '«a b»');
<password>«a b»</password>
<password><![CDATA[«a<b»]]></password>
<add key="ApiToken" value="«a b»"/>
<property name="db.password">«a b»</property>
<user name="ann" password="«a b»"/>
CREATE USER ann IDENTIFIED BY '«it''s»';
alter user ann identified with caching_sha2_password by '«a b»';
ALTER ROLE ann WITH ENCRYPTED PASSWORD '«a b»';
SET PASSWORD = PASSWORD('«a b»');
PrivateKey = «R43=»
key: «R43»
--add-key=«AQR36==»
//registry.example.com/:_authToken=«abc»
`), "\n")

// files are examples that depend on where their lines begin and end.
var files = []string{
	"POSTGRES_PASSWORD: «hunter2»",
	"  password: «correct horse battery» # old\r\n",
	"password: «password»",
	"- DB_PASSWORD=«correct horse»\n- DB_USER=ann\n",
	"export API_TOKEN=\"«a b»\"",
	"DB_PASSWORD=«${DB_PASSWORD:-hunter2}»",
	"DB_PASSWORD=«$ecret1»",
	"password = «a=b c»",
	"spring.datasource.password=«hunter2»",
	"requirepass «swordfish»\n# masterauth «swordfish»\n",
	"password «swordfish»",
	"    auth_pass «1111»",
	"fastcgi_param DB_PASSWORD «swordfish»;",
	"proxy_set_header X-Api-Key «swordfish»;",
	"ENV DB_PASSWORD «swordfish»",
	"\tsecret \"«abc»\";",
	"psk=\"«a b»\"",
	"rootpw «{SSHA}abc»",
	"\xff\xfe password=«a\xffb» \x80",
	"\x1b[32m«sk¦-R43»\x1b[0m",
	"password=\"«cut short»",
	"app: password=\"«cut short»\nnext line\n",
	"db:\n  password: |\n    «one: two»\n\n    «three»\n  user: ann\n",
	"- token: >-\r\n    «one»\r\n- user: ann\r\n",
	"password:\n  «hunter2»\nuser: ann\n",
	"env:\n  - name: DB_PASSWORD\n    value: «a b»\n  - name: USER\n    value: ann\n",
	"SECRET=\"«one»\n«two»\"\nUSER=ann\n",
	"password = \"\"\"\n«one»\n\"\"\"\nuser = \"ann\"\n",
	"  <password>\n    «one»\n  </password>\n<user>ann</user>",
}

var harmless = strings.Split(strings.TrimSpace(`
sshd[27]: Failed password for root from 203.0.113.1 port 1786 ssh2
sshd[27]: Failed password for invalid user test123 from 203.0.113.1 port 1786 ssh2
sudo: ann : TTY=pts/0 ; PWD=/home/ann ; USER=root ; COMMAND=/bin/ls
sudo: ann : TTY=pts/0 ; PWD=/ ; OLDPWD=/root ; USER=root
Accepted publickey for ann from 203.0.113.1 port 5 ssh2: RSA SHA256:R43
Server host key: ssh-ed25519 SHA256:R43
The key fingerprint is SHA256:R43
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIR43 ann@laptop
PublicKey = R43=
gpg: using RSA key 9F86D081884C7D659A2FEAA0C55AD015A3BF4F1B
PasswordAuthentication no
PermitEmptyPasswords no
PermitRootLogin prohibit-password
PubkeyAcceptedAlgorithms sk-ssh-ed25519-cert-v01@openssh.com,sk-ecdsa-sha2-nistp256@openssh.com
HostKey /etc/ssh/ssh_host_ed25519_key
ssl_certificate_key /etc/x.key;
ssl_password_file /etc/nginx/passwords;
server_tokens off;
proxy_pass http://127.0.0.1:8080;
proxy_pass $upstream;
fastcgi_pass unix:/run/php.sock;
proxy_pass_header Server;
proxy_cache_key "$scheme$host$request_uri";
proxy_set_header Authorization $http_authorization;
proxy_set_header Authorization "Bearer $TOKEN";
auth_basic "Restricted area";
auth_basic_user_file /etc/nginx/.htpasswd;
limit_req_zone $binary_remote_addr zone=one:10m rate=1r/s;
max_tokens: 100
{"prompt_tokens":12,"token_type":"bearer","token_count":3,"key":"colour"}
password_encryption = scram-sha-256
PASS_MAX_DAYS 99999
POSTGRES_PASSWORD_FILE: /run/secrets/db
POSTGRES_PASSWORD: ${DB_PASSWORD}
password: "{{ vault_password }}"
password: ""
password: ********
tls_key: server.key
private_key: /etc/ssl/private/shop
["DB_PASSWORD=","USER=ann"]
["password","user"]
{"password":null,"secret":{"name":"shop"}}
ann ALL=(ALL) NOPASSWD: ALL
passwd:         files systemd
password	requisite	pam_deny.so
password	[success=1 default=ignore]	pam_unix.so obscure yescrypt
passwd: password updated successfully
passwd[12]: pam_unix(passwd:chauthtok): password changed for ann
cat: /etc/passwd: Permission denied
Access denied for user 'root'@'localhost' (using password: YES)
FATAL: password authentication failed for user "ann"
cannot refresh token: connection refused
failed to read secret: decoding went wrong
SyntaxError: Unexpected token '<'
secret "shop" not found
authorization failed for ann
systemd-ask-password-wall.path: Succeeded.
password-sync.service: Succeeded.
token.go:45: retrying
usage: login <user> <password>
--- PASS: TestLogin (0.00s)
spf=pass bypass=1 compass: north monkey=abc123
task-runner-H32 disk-H32 sk-learn-pipeline-for-the-shop
npm_config_cache=/tmp hf_hub_download
commit H40
rotated the key in commit H40
token for container H64
sha256:H64
key 550e8400-e29b-41d4-a716-446655440000 expired
no key at /var/lib/docker/containers/H64/config.json
token rejected by AbstractAuthenticationProcessingFilter
cache_key=H32
integrity="sha384-R64"
http://example.com:8080/users/@ann
ssh://git@example.com:22/shop.git
postgres://app:${PASSWORD}@db/shop
mysql -u root -p shop
mysql -P3306 shop | grep -pattern
mysqld --port=3306 -pid
openssl req -new -key shop.pem
docker login --password-stdin registry
curl -u ann https://example.com
a host identified by its name
`), "\n")
