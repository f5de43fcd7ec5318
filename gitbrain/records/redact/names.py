"""What a name says about the value that is assigned to it."""

from functools import lru_cache

from gitbrain.records.redact import values

# What a name can mean, from the surest sign of a secret to the weakest.
PASSWORD = "password"
"""Chosen by a person, so it can be any word."""
SECRET = "secret"
"""Chosen or generated, though the name is also given to the place where one is kept."""
TOKEN = "token"
"""Generated, though the name has other meanings."""
LIKE_PASSWORD = "like-password"
"""About a password, or short for one, as in `reset_password` or `first_pass`."""
LIKE_TOKEN = "like-token"
"""Often something harmless, as in `maps_key` or `auth`."""
NOTHING = ""

# The name of a secret contains one of these, or a vendor's name.
HINTS = ("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "pepper", "salt")
# The starts of common words that begin with a hint, but name no secret.
FALSE_HINTS = ("passe", "passi", "author", "authen", "keyw", "keyb", "keyf", "keyo", "credit", "tokeni", "secretar")
# Services whose keys have no format of their own, and are often stored under the bare name of the service.
VENDORS = frozenset(
    """adafruit adobe airtable algolia alibaba artifactory asana atlassian beamer bintray bitbucket bittrex cloudant
    cloudflare codecov cohere coinbase confluence confluent contentful contribsys datadog discord droneci dropbox
    etsy facebook fastly finicity finnhub flickr freshbooks gitter gocardless heroku hubspot intercom jfrog jira
    kraken kucoin launchdarkly linear linkedin lob looker mailchimp mailgun mapbox mattermost meraki messagebird netlify
    newrelic relic nytimes okta plaid privateai rapidapi sendbird sentry snyk softlayer sonar squarespace sumo sumologic
    telegram travis twitch twitter typeform xray yandex zendesk""".split()
)

_PASSWORD_ENDS = ("password", "passwd", "passphrase", "passcode")
_SHORT_PASSWORDS = frozenset({"pass", "pwd", "pw", "pword"})
_JOINED_PASSWORDS = frozenset(
    "psk passwort requirepass masterauth sshpass storepass keypass dbpass dbpw dbpwd rootpw bindpw".split()
)
OWNERS = frozenset(
    """db database admin root user default wifi wpa smtp mail email ftp sftp ssh vpn ldap bind mysql pg postgres redis
    mongo mongodb rabbitmq sql sa proxy store keystore staging prod production dev test login auth master app account
    server sudo become api""".split()
)
_ACTIONS = frozenset(
    """reset forgot forgotten change update show hide toggle invalid incorrect missing require requires required
    has is use allow ask enter check verify validate recover send get no without on need needs min max
    label error err msg view generate prompt skip save remember empty edit type field col column""".split()
)
_KEY_KINDS = frozenset("api access secret private priv auth signing encryption master license client app".split())
_NOT_SECRET = frozenset(
    """id ids arn name names url uri endpoint path file dir type public pub pubkey publishable fingerprint hash
    digest sha checksum ref version page next continuation cursor idempotency cache primary foreign sort
    partition row object gpg recv host address site commit release label prefix header algorithm method length
    size count server""".split()
)
_QUALIFIERS = frozenset("prod production dev staging test local live value data base string str b old new".split())


@lru_cache(maxsize=1024)
def meaning(name: str) -> str:
    words = [word for word in values.pieces(name) if not word.isdigit()]
    if not words:
        return NOTHING
    # DB_PASSWORD_PROD is a password as much as DB_PASSWORD is.
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    *others, last = words
    previous = others[-1] if others else ""
    is_action = not _ACTIONS.isdisjoint(values.pieces(name.rpartition(".")[2]))
    if last.endswith(_PASSWORD_ENDS) or last in _JOINED_PASSWORDS:
        return LIKE_PASSWORD if is_action else PASSWORD
    if last in _SHORT_PASSWORDS:
        is_owned = previous in OWNERS or (name.isupper() and bool(others) and previous not in ("all", "first", "old"))
        return PASSWORD if is_owned and not is_action else LIKE_PASSWORD
    if last in _NOT_SECRET or (previous in _NOT_SECRET and previous not in ("id", "server")):
        return NOTHING
    if last.endswith(("secret", "secretkey")) or (last == "key" and previous == "secret"):
        return SECRET
    if last.endswith(("token", "apikey", "authkey", "accesskey", "privatekey", "credential", "credentials", "creds")):
        return TOKEN
    if last == "key" and previous in _KEY_KINDS:
        return TOKEN
    if any(word in ("password", "passwd") for word in others):
        return LIKE_PASSWORD
    if last.endswith(("key", "auth")) or last in ("keys", "tokens", "secrets", "pepper", "salt"):
        return LIKE_TOKEN
    return NOTHING if {"secret", "token", *VENDORS}.isdisjoint(words) else LIKE_TOKEN
