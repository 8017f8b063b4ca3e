package redact

import (
	"strings"
	"testing"
)

// everydaySecrets has each secret between « and ».
const everydaySecrets = `
root      2211  0.0  0.1  14532  3120 ?  S  02:00  0:00 mysqldump -u backup -p«Wint3r!24» --single-transaction shop
app       1893  1.2  4.0 912344 81233 ?  Sl 09:12  3:01 java -Dspring.datasource.password=«tiger» -Xmx512m -jar app.jar
root       912  0.3  1.1 1250000 40000 ? Ssl Jan01 9:00 /usr/bin/cloudflared --no-autoupdate tunnel run --token «ey¦JhIjoiNWFiNGU5Z2Jr4GNhIiwidCI6IjEyMyJ9»
root       731  0.0  0.0   8000  2000 ?  S  Jan01  0:00 /usr/bin/wget -q --http-user=ann --http-password=«opensesame» https://example.com/cron
root       732  0.0  0.0   8000  2000 ?  S  Jan01  0:00 lftp -u deploy,«Tr0ub4dor» ftp.example.com
root       733  0.0  0.0   8000  2000 ?  S  Jan01  0:00 7z a -p«Tr0ub4dor» /backup/site.7z /var/www
root       734  0.0  0.0   8000  2000 ?  S  Jan01  0:00 zip -r -P «Tr0ub4dor» /backup/site.zip /var/www
root       735  0.0  0.0   8000  2000 ?  S  Jan01  0:00 openssl enc -aes-256-cbc -pbkdf2 -k «swordfish» -in dump.sql
root       736  0.0  0.0   8000  2000 ?  S  Jan01  0:00 openssl enc -aes-256-cbc -pass «pass:swordfish» -in dump.sql
root       737  0.0  0.0   8000  2000 ?  S  Jan01  0:00 htpasswd -b /etc/nginx/.htpasswd ann «swordfish»
root       738  0.0  0.0   8000  2000 ?  S  Jan01  0:00 tailscale up --authkey=«ts¦key-auth-kF3x9aCNTRL-8Hq2LmZp7vWc4RtY»
root       739  0.0  0.0   8000  2000 ?  S  Jan01  0:00 rabbitmqctl add_user shop «swordfish»
Mar  3 02:00:01 web CRON[4411]: (root) CMD (PGPASSWORD=«swordfish» pg_dump -h db shop > /backup/shop.sql)
Mar  3 02:00:01 web sudo:      ann : TTY=pts/0 ; PWD=/home/ann ; USER=root ; COMMAND=/usr/bin/mysql -uroot -p«swordfish» shop
Mar  3 02:00:01 web sudo:      ann : TTY=pts/0 ; PWD=/root ; USER=root ; COMMAND=/bin/sh -c echo «deploy:swordfish» | chpasswd
Mar  3 02:00:01 web bash[812]: + echo «swordfish» | docker login --username ann --password-stdin
2027-01-02 03:04:05 0 [Note] [Entrypoint]: GENERATED ROOT PASSWORD: «ohNg4eiquaeP5ahx»
2027-01-02T03:04:05.1Z 6 [Note] [MY-010454] [Server] A temporary password is generated for root@localhost: «q;Zk2u#pL9(w»
2027-01-02 03:04:05 UTC [88] STATEMENT:  ALTER ROLE shop WITH LOGIN PASSWORD '«correct horse»' VALID UNTIL 'infinity';
[I 2027-01-02 03:04:05 ServerApp] http://127.0.0.1:8888/lab?token=«3f1c9a7be2d04c58a6f0b1d2e3c4a5b6978812ab34cd56ef»
203.0.113.9 - - [02/Jan/2027:03:04:05 +0000] "GET /login?user=ann&pw=«swordfish» HTTP/1.1" 302 0 "-" "curl/8.5.0"
203.0.113.9 - - [02/Jan/2027:03:04:05 +0000] "GET /oauth/callback?code=«4f9a1c7e2b8d3a6f5c0e»&state=home HTTP/1.1" 302 0
level=error msg="cannot connect" dsn="host=db user=shop password=«swordfish» sslmode=disable"
Started POST "/session" Parameters: {"email"=>"ann@example.com", "password"=>"«sword fish»"}
  config: { headers: { 'X-Api-Key': '«d41d8cd98f00b204»' }, timeout: 0 },
fatal: unable to access 'https://oauth2:«swordfish»@git.example.com/shop.git/': The requested URL returned error: 403
      - MYSQL_ROOT_PASSWORD=«example»
      POSTGRES_PASSWORD: «${DB_PASSWORD:-changeme}»
      NEO4J_AUTH: «neo4j/swordfish»
      SENTRY_DSN: https://«0a1b2c3d4e5f60718293a4b5c6d7e8f9»@o1.ingest.sentry.io/12
    command: redis-server --appendonly yes --requirepass «swordfish»
      - "traefik.http.middlewares.admin.basicauth.users=ann:$«$ap¦r1$$H6uskkkW$$IgXLP6ewTrSuBkTrqE8wj/»"
Environment="SMTP_PASS=«two words»" "SMTP_PORT=587"
Environment=RESTIC_PASSWORD=«swordfish» RESTIC_REPOSITORY=/backup
SetCredential=«db:swordfish»
//nas/backup /mnt/backup cifs username=ann,password=«swordfish»,uid=1000 0 0
PrivateKey = «yAnz5TF+lXXJte14tji3zlMNq¦+hd2rYUIgJBgB3fBmk=»
AuthPass=«swordfish»
    proxy_set_header X-Api-Key "«swordfish»";
    stats auth admin:«swordfish»
rocommunity «swordfish» 10.0.0.0/8
$cfg['Servers'][$i]['controlpass'] = '«swordfish»';
define( 'NONCE_SALT', '«x|7 q+]Vb;Lr}2@mK»' );
//registry.npmjs.org/:_authToken=«0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9»
Server=db;Database=shop;User Id=sa;Password=«Sw0rd!fish»;Encrypt=true
dns_cloudflare_api_token = «Zq3x-8Lm_Pw2Rt7Yv1Bn»
`

const everydayOrdinary = `
Mar  3 02:00:01 web sshd[91]: Failed password for invalid user admin123 from 203.0.113.9 port 4022 ssh2
Mar  3 02:00:01 web sshd[91]: Accepted publickey for ann from 203.0.113.9 port 4022 ssh2: ED25519 SHA256:Jq3x8LmPw2Rt7Yv1BnKd5Hs9Fg0Ac4Ue6Io+Zl/XyWM
Mar  3 02:00:01 web sshd[91]: Unable to negotiate with 203.0.113.9 port 4022: no matching host key type found. Their offer: ssh-rsa,ssh-dss [preauth]
Mar  3 02:00:01 web sudo:      ann : 3 incorrect password attempts ; TTY=pts/0 ; PWD=/srv ; USER=root ; COMMAND=/usr/bin/id
Mar  3 02:00:01 web passwd[77]: pam_unix(passwd:chauthtok): password changed for deploy2
Mar  3 02:00:01 web systemd[1]: Started systemd-ask-password-wall.path - Forward Password Requests to Wall Directory Watch.
Mar  3 02:00:01 web systemd[1]: run-credentials-systemd\x2dsysctl.service.mount: Deactivated successfully.
Mar  3 02:00:01 web systemd[1]: refresh-token.service: Main process exited, code=exited, status=1/FAILURE
Mar  3 02:00:01 web postfix/smtpd[5]: warning: unknown[203.0.113.9]: SASL LOGIN authentication failed: UGFzc3dvcmQ6
Mar  3 02:00:01 web dovecot: auth: passwd-file(ann,203.0.113.9): unknown user
Mar  3 02:00:01 web opendkim[6]: 4F2A81C0D3: key retrieval failed (s=mail2024, d=example.com)
2027-01-02 03:04:05 UTC [88] FATAL:  password authentication failed for user "shop"
2027-01-02 03:04:05 UTC [88] DETAIL:  Key (email)=(ann@example.com) already exists.
ERROR 1045 (28000): Access denied for user 'root'@'localhost' (using password: YES)
ERROR 1062 (23000): Duplicate entry '42' for key 'users.PRIMARY'
mysqldump: [Warning] Using a password on the command line interface can be insecure.
redis.exceptions.AuthenticationError: WRONGPASS invalid username-password pair or user is disabled.
SyntaxError: Unexpected token '<', "<!DOCTYPE "... is not valid JSON
JsonWebTokenError: jwt malformed
TokenExpiredError: jwt expired
KeyError: 'DATABASE_PASSWORD'
django.core.exceptions.ImproperlyConfigured: The SECRET_KEY setting must not be empty.
Forbidden (CSRF token missing.): /accounts/login/
Error: secret "db-password" not found
error: required variable DB_PASSWORD is missing a value: set it in .env
W: GPG error: https://repo.example.com stable InRelease: NO_PUBKEY 467B942D3A79BD29
nginx: [emerg] cannot load certificate key "/etc/letsencrypt/live/example.com/privkey.pem": BIO_new_file() failed
e2fsck: Pass 1: Checking inodes, blocks, and sizes
203.0.113.9 - - [02/Jan/2027:03:04:05 +0000] "GET /wp-login.php?action=lostpassword HTTP/1.1" 404 153 "-" "Mozilla/5.0"
203.0.113.9 - - [02/Jan/2027:03:04:05 +0000] "POST /oauth/token HTTP/1.1" 200 812 "https://example.com/password/reset" "Mozilla/5.0"
{"level":"info","msg":"completion","prompt_tokens":812,"total_tokens":1024,"tokens":212,"cache_key":"user42"}
level=info msg="cache miss" key=product:1842 took=3ms
ii  passwd  1:4.13+dfsg1-1  amd64  change and administer password and group data
Setting up libsecret-1-0:amd64 (0.20.5-3) ...
2027-01-02 03:04:05 status installed passwd:amd64 1:4.13+dfsg1-1
2027-01-02 03:04:05 upgrade base-passwd:amd64 3.6.1 3.6.2
3f1c9a7be2d0   vaultwarden/server:1.30   "/start.sh"   Up 3 days   0.0.0.0:8080->80/tcp   passwords
9b2e4c6a8d01   onetimesecret/secret:v0.17   "bin/run"   Up 2 hours   3000/tcp   shop-secret-1
root      3001  0.0  0.1 1000 200 ?  Sl Jan01 0:00 docker run --name mysql -p 3306:3306 mysql:8
root      3002  0.0  0.1 1000 200 ?  Sl Jan01 0:00 docker run --name mongo -p 27017:27017 mongo:7
root      3003  0.0  0.1 1000 200 ?  Sl Jan01 0:00 find /var/lib/mysql -print -perm 600
      POSTGRES_PASSWORD_FILE: /run/secrets/db_password
      DB_PASSWORD: ${DB_PASSWORD:?set it in .env}
      MYSQL_ALLOW_EMPTY_PASSWORD: "yes"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      KEYCLOAK_ADMIN: admin
LoadCredential=db:/etc/shop/db.conf
PermitRootLogin prohibit-password
    ssl_certificate_key /etc/ssl/private/shop.key;
    proxy_pass http://127.0.0.1:3000;
    fastcgi_pass unix:/run/php/php8.2-fpm.sock;
    server_tokens off;
    proxy_set_header Authorization $http_authorization;
    auth_basic "Restricted area";
password	[success=1 default=ignore]	pam_unix.so obscure yescrypt
passwd:         files systemd
PASS_MAX_DAYS	99999
smtp_sasl_password_maps = hash:/etc/postfix/sasl_passwd
the model's provider refused the key (HTTP 401: "Invalid API key: check your account"); set a right one with "aromba key"
the model's provider refused the key (HTTP 401: "Missing bearer authentication in header"); set a right one with "aromba key"
the model's provider failed (HTTP 400: "max_tokens is too large: 8192"); try again in a while
PublicKey = xTIBA5rboUvnH4htodjb6e697QjLERt1NAB4mZqp8Dg=
`

func TestEverydayLines(t *testing.T) {
	for line := range strings.Lines(everydaySecrets + everydayOrdinary) {
		expect(t, New(), "-- Boot --\n"+line)
	}
	expect(t, New(), "\x1b[36mINFO\x1b[0m connecting \x1b[36mpassword\x1b[0m=«swordfish» \x1b[36muser\x1b[0m=ann")
}
