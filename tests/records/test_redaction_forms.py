"""The forms in which people paste secrets, and the ordinary text that resembles them."""

import base64
import random
import string
import subprocess
import sys
import time

import pytest

from gitbrain.records.redact.redactor import Redactor, redacted

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
CAPITALS = string.ascii_uppercase + string.digits


def generated(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


# In each form, § stands for the secret. These take any password, even a word.
SURE_FORMS = r"""
docker login -u ci -p § registry.example.org
podman login --username ci --password § registry.example.org
helm registry login registry.example.org -u ci -p '§'
echo "§" | docker login -u ci --password-stdin
echo § | sudo -S reboot
echo 'root:§' | chpasswd
az login --service-principal -u app -p § --tenant t
az keyvault secret set --vault-name v --name n --value §
aws ssm put-parameter --name n --type SecureString --value §
gh secret set DEPLOY --body "§"
gcloud sql users set-password root --instance=db --password=§
redis-cli -h cache -a § ping
mysqldump -u root -p§ app > app.sql
docker exec db mysql -uroot -p'§' -e "select 1"
mysqladmin -u root password §
mongosh --host db -u app -p §
PGPASSWORD=§ psql -h db
db.example.org:5432:app:me:§
*:*:*:me:§
sshpass -p § ssh -p 2222 me@host
curl --user me:§ https://example.org
curl -su 'me:§' https://example.org
wget --user=me --password=§ https://example.org
wget --http-password § https://example.org
openssl rsa -in a.pem -passin pass:§
openssl enc -aes-256-cbc -k § -in a
keytool -list -keystore a.jks -storepass §
ssh-keygen -t ed25519 -N '§'
kubectl create secret generic db --from-literal=password=§
kubectl create secret docker-registry r --docker-password=§ --docker-username=me
vault kv put secret/db password=§
htpasswd -bc .htpasswd me §
htpasswd -nbB me §
sqlcmd -S db -U sa -P §
sqlplus scott/§@orcl
ldapsearch -x -D cn=admin -w § -b dc=example
mosquitto_pub -u me -P § -t a
smbclient //host/share -U me%§
rabbitmqctl add_user me §
unzip -P § a.zip
7z a -p§ a.7z
mc alias set s3 https://example.org me §
CONFIG SET requirepass §
new PDO($dsn, "me", "§");
db.auth("me", "§")
<key>Password</key><string>§</string>
ConvertTo-SecureString "§" -AsPlainText -Force
mvn deploy -Ddb.password=§
Run `redis-cli -a §` first.
CREATE USER app IDENTIFIED BY '§';
create user 'app'@'%' identified by '§';
ALTER USER scott IDENTIFIED BY §;
ALTER USER root IDENTIFIED WITH caching_sha2_password BY '§';
alter role app with encrypted password '§';
CREATE ROLE app LOGIN PASSWORD '§';
CREATE LOGIN app WITH PASSWORD = N'§';
SET PASSWORD FOR 'app'@'%' = PASSWORD('§');
machine git.example.org login ci password §
define('DB_PASSWORD', '§');
define( 'DB_PASSWORD', '§' );
os.getenv("DB_PASSWORD", "§")
dataSource.setPassword("§");
builder.password("§").build()
requests.get(url, auth=("me", "§"))
new NetworkCredential("me", "§")
DriverManager.getConnection(url, "me", "§")
<add key="ClearTextPassword" value="§" />
<property name="password" value="§"/>
<user name="me" password="§"/>
{"name": "DB_PASSWORD", "value": "§"}
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={SQL};UID=sa;PWD=§;
host=db user=app password=§
jdbc:oracle:thin:scott/§@db:1521:orcl
DB_PW=§
SMTP_PASS: §
db_pwd = "§"
wpa_passphrase=§
psk="§"
requirepass §
${DB_PASSWORD:-§}
spring.datasource.password=§
password = §
Admin password: §
user: me, password: §
""".strip().splitlines()
SURE_FORMS += [
    "machine git.example.org\n  login ci\n  password §\n",
    "docker login \\\n  -u ci \\\n  -p § \\\n  registry.example.org",
    "db:\r\n  password: §\r\n",
]
# These could be prose or code, so they take only what does not read as a word.
DOUBTFUL_FORMS = """
The staging password is §.
I changed the password to `§`
the password for the staging db is §
pw: §
twine upload -u me -p § dist
git config github.token §
pass=§
user.password = §
connect(user=me, password=§)
if password == "§":
if "§" == password:
props.put("password", "§");
127.0.0.1:6379> AUTH §
| password | § |
smtp.login("me", "§")
""".strip().splitlines()
KEY_FORMS = [
    *"""
curl -H "X-Api-Key: §" https://example.org
curl -H 'Authorization: §' https://example.org
curl -H "PRIVATE-TOKEN:§" https://example.org
Cookie: theme=dark; sessionid=§; lang=en
Set-Cookie: JSESSIONID=§; Path=/
curl -b "session=§" https://example.org
//registry.example.org/:_authToken=§
npm config set //registry.example.org/:_authToken §
aws configure set aws_secret_access_key §
kubectl create secret generic a --from-literal=stripe=§
vault login §
client-key-data: §
    token: §
ALGOLIA_ADMIN_KEY=§
datadog: §
define('AUTH_KEY', '§');
client.setApiKey("§")
PresharedKey = §
The API key is §
""".strip().splitlines(),
    "api_key: >-\n  §\n",
    "kind: Secret\ndata:\n  anything: §\n",
]
TOKENS = [
    *(prefix + generated(40) for prefix in "glcbt- glagent- gloas- pplx- pnu_ shpss_ dp.pt. hvb. sq0csp- glc_".split()),
    *(prefix + generated(48) for prefix in "pscale_pw_ fio-u- sha256~ tk-us- HRKU- xoxr- api_org_ ATATT3".split()),
    *(prefix + generated(32, HEX) for prefix in ["dapi", "SK", "key-", "pul-"]),
    "A3T" + generated(17, CAPITALS),
    "LTAI" + generated(20),
    "AKCp" + generated(69),
    "s." + generated(24),
    "pat" + generated(14) + "." + generated(64, HEX),
    generated(14) + ".atlasv1." + generated(67),
    generated(32, HEX) + "-us" + "12",
    "abc8" + "Q~" + generated(34),
    "123456789" + ":A" + generated(34),
    "M" + generated(24) + "." + generated(6) + "." + generated(27),
    encoded("-----BEGIN RSA " + "PRIVATE KEY-----\n" + generated(64)),
    encoded("-----BEGIN " + "PRIVATE KEY-----\n" + generated(64)),
    encoded("-----BEGIN EC " + "PRIVATE KEY-----\n" + generated(64)),
]
ORDINARY = r"""
Pass `--no-cache` to the build
--- PASS: TestLogin (0.02s)
--- PASS: TestSHA256OfV2/x509 (0.02s)
PASS src/a11y/v2x9.test.ts
PASS=12 FAIL=0
Reset password: broken
DB_PASSWORD: stored in Vault
DB_PASSWORD: Vault
password: rotated
Password: 1Password
The password is 12 characters long, and the password is base64-encoded
the password is in 1Password
user.password = hashed
password = hashed
password: String!
password: Option<String>,
password: HashedPassword
password: z.string().min(8),
password: "Password must have 8 characters"
password: 'Passwort'
'password' => 'required|min:8'
'password' => 'hashed',
PASSWORD_MIN_LENGTH=12
password_hash = "pbkdf2_sha256"
const token = jwt.sign({ id }, key)
SESSION_SECRET = process.env.SESSION_SECRET
clientSecret: process.env.CLIENT_SECRET!,
$token = $this->tokens->create($user);
'passwords' => Password::default()->min(8)
password=args.password
password=new_password
login(password=password1)
self.password = password2
TOKEN=$(cat token.txt)
API_KEY=your-api-key-here
DB_PASSWORD=changeme
DB_PASSWORD=my-secret-pw
id-token: write
secretName: tls-2024
status = ok ? "PASS" : "FAIL"
print("Password: " + value + " is set")
getpass("Password: ")
$request->only('password', 'email')
docker run --name mysql -p3306:3306 mysql:8
docker run -p 8080:80 app && docker login -u me
docker login -u me -p $TOKEN
docker login -u USER -p PASSWORD
docker login -u me --password-stdin
The docker login -p flag is insecure
mysql -u root -p app
find /var/lib/mysql -print
find /var/lib/mysql -path '*.ibd' -prune
mysql -P3306 -h db; mkdir -p data
sshpass -f file ssh -p 2222 me@host
openssl rsa -passin env:KEY_PASSWORD
htpasswd -c .htpasswd alice
curl -u me:$PASSWORD https://example.org
      --password string   the password to log in with
Use the --password switch
Each row is identified by 'uuid'
The machine needs a password reset
Authorization: Bearer <token>
Authorization: required for all routes
Basic authorization: basic understanding
Cookie: theme=dark; sessionid=abc
"key": "3f786850e387550fdab836ed7e6dc881de23001b"
author: Xk2mq9ZvLw4Rt8Bn5Hc3
PWD=/home/me/app2
PASS: 1.234s
<password value="$DbPassword$" />
key: Linux-node-3f786850e387550fdab836ed7e6dc881de23001b
DB_PASSWORD rotates
CLIENT_SECRET = "clientSecret"
gpg --recv-key 3B4FE6ACC0B21F32
docker compose -p shop exec web login
docker run -u 1000 -p 8080:80/tcp app
http://localhost:PORT/users/@me
s.configurationManagerImpl and hf_hub_download_with_retries_and_more
""".strip().splitlines()


def check_is_replaced(form, secret):
    redactor = Redactor()
    clean = redactor.text(form.replace("§", secret))
    assert [clean] == [form.replace("§", f"[REDACTED:{kind}]") for kind in redactor.found]
    assert redacted(clean) == clean


@pytest.mark.parametrize("password", ["swordfish", "Tq7" + "vLm2x9Rk", "Winter" + "2031!"])
@pytest.mark.parametrize("form", SURE_FORMS)
def test_any_password_goes_where_only_a_password_can_stand(form, password):
    check_is_replaced(form, password)


@pytest.mark.parametrize("form", DOUBTFUL_FORMS)
def test_a_password_that_is_no_word_goes_from_prose_and_code(form):
    check_is_replaced(form, "Tq7" + "vLm2x9Rk")


@pytest.mark.parametrize("key", [generated(32), generated(40, HEX)], ids=["mixed", "hex"])
@pytest.mark.parametrize("form", KEY_FORMS)
def test_a_generated_key_goes(form, key):
    check_is_replaced(form, key)


@pytest.mark.parametrize("form", ["use § here", "x=§", r"log\n§"])
@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_token_of_a_known_format_goes_wherever_it_stands(form, token):
    check_is_replaced(form, token)


@pytest.mark.parametrize("form", ['{"auths": {"r": {"auth": "§"}}}', "_auth=§", "Authorization: Basic §"])
def test_an_encoded_login_goes(form):
    check_is_replaced(form, encoded("user:pass"))


@pytest.mark.parametrize(
    "password", ["summer_time", "summer.time", "summer.time9", "blue-horse-9", "a9$Kd(2x!pQ", "p@ss#W0rd"]
)
@pytest.mark.parametrize("form", ["host=db password=§", "DB_PASSWORD=§", "password: '§'"])
def test_a_password_of_words_or_symbols_goes(form, password):
    check_is_replaced(form, password)


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_resembles_a_secret_stays(text):
    assert redacted(text) == text


def test_a_key_goes_from_the_line_after_a_hash():
    check_is_replaced(generated(40, HEX) + "\n§", "AKIA" + generated(16, CAPITALS))


def test_a_certificate_stays_whatever_its_lines_start_with():
    text = "\n".join(start + generated(60) for start in ["MIIC", "EAAA", "AKCp", "ZXlK"])
    assert redacted(text) == text


@pytest.mark.parametrize("form", ["redis-cli -a §", "postgres://me:§@db", "DB_PW=§"])
def test_the_mark_allows_a_value_on_its_line(form):
    text = form.replace("§", "swordfish") + " gitbrain:allow"
    assert redacted(text) == text


def test_a_field_is_judged_by_its_key():
    clean = Redactor().value({"db_pw": "swordfish", "pass": "second", "token": "expired"})
    assert clean == {"db_pw": "[REDACTED:password]", "pass": "second", "token": "expired"}


def test_forms_that_are_cut_and_joined_need_one_pass():
    chance = random.Random(0)
    forms = [*SURE_FORMS, *DOUBTFUL_FORMS, *KEY_FORMS, *ORDINARY]
    for _ in range(3000):
        parts = [form[chance.randrange(8) :].replace("§", chance.choice(TOKENS)) for form in chance.sample(forms, 3)]
        clean = redacted(chance.choice([" ", "", "\n"]).join(parts))
        redactor = Redactor()
        redactor.text(clean)
        assert not redactor.found, clean


@pytest.mark.parametrize(
    "unit",
    [
        *["mysql -p", "curl -u ", 'docker login "', "htpasswd -b a ", "echo aaa |", "machine a password", "a:5432:"],
        *["pw", "key ", "password=a,", "password='a", "Cookie: sid", "kind: Secret\ndata:\n ", "s.", "ghp_", "eyJ-"],
        *["sl.", "SG.a", "://a:b@", "auth ", "login(", "identified by ", "okta:", "mysql -pa1b2c3 ", "pass=a1b2c3d4&"],
    ],
)
def test_time_grows_no_faster_than_the_text(unit):
    started = time.process_time()
    redacted(unit * (1_000_000 // len(unit)))
    # Quadratic work on a megabyte would take minutes.
    assert time.process_time() - started < 20


def test_ordinary_text_compiles_no_pattern():
    program = (
        "import re; from gitbrain.records.redact.redactor import redacted; re._compile = None;"
        "redacted('The pool is capped at 20 (see docs/performance/pools.md): run `make test -j 2`.')"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
