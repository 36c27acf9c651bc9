import { describe, expect, test } from 'bun:test'
import { createHmac } from 'node:crypto'
import { seededRandom } from '../../bench/traffic/random.ts'
import { jsonEvent } from '../expressions/support.ts'
import { adminUrlOf, EVENT, hecSource, RAW, startRelay } from '../support/collector.ts'
import { waitFor } from '../support/sink.ts'
import { secretsFrom } from './secrets.ts'
import { one, pipeline, sent, through } from './support.ts'

const { run, token } = secretsFrom(seededRandom(3))
const CARD = '4111111111111111'
const redacted = (text, conf = {}) => one('redact', conf, text)._raw
const marking = pipeline([{ id: 'redact', conf: { replacement: '#' } }])
const marked = (text) => marking.run(text)[0].raw

/** `«»` stands around each value that must go. */
function hidesMarked(text) {
  const [given, wanted] = [text.replace(/[«»]/g, ''), text.replace(/«.*?»/gs, '#')]
  expect(marked(given)).toBe(wanted)
  // Events are screened as they are written in their envelope.
  const wrap = (log) => JSON.stringify({ log })
  expect(marked(wrap(given))).toBe(wrap(wanted))
  expect(marked(wrap(wrap(given)))).toBe(wrap(wrap(wanted)))
}

test.each([
  'to «ann.o+x@mail.example.co.uk», from <«zoë@bücher.example»>. 请联系«li@example.cn»谢谢',
  `«${CARD}», «4111-1111-1111-1111» «3782 822463 10005» cc«${CARD}»x %B«${CARD}»^ 12 «4111 1111 1111 1111» 123`,
  'card number «501800000009» pan=«4111111111111111110»',
  "{'password': b'«a b»'} /x?X-Amz-Signature=«ab12»&n=1",
  '{"e":[{"value":"«a»","name":"DB_PASSWORD"},{"value":"b"}]}',
  '{"args":["--password","«a»","--token","-v","b"]}',
  'iban=«DE89370400440532013000» or «GB82 WEST 1234 5698 7654 32» and «de89370400440532013000»',
  '«078-05-1120», SSN: «078051120», social security no. «078 05 1120»',
  'password=«a,b&c!» user=ann',
  'GET /?user=ann&pwd=«a%26b»&next=1 HTTP/1.1',
  'pwd=«abc12» again «abc12», not abc123',
  'pwd=«tiger» for «tiger» and tigers',
  'password=«admin» user=admin',
  'password=«correct horse battery»',
  'password: «correct horse battery»\nnext line',
  'passphrase=«Tr0ub4dor horse 3!» user=ann',
  'msg="password=«correct horse battery»" level=info',
  '{"m":"password=«correct horse battery»","n":1}',
  'password=«correct horse battery» was rejected by db1',
  'password=«opensesame» failed for bob from 10.0.0.1',
  'password=«hunter2» sshd closed the connection',
  'password=«secret» port status=1',
  'password=«secret» user: ann',
  'password=«opensesame db1», tried «opensesame»',
  'token=«abcdef» horse battery',
  'pin=«1234» userPin: «987654» <PIN>«0000»</PIN> --pin «4321»',
  '{"card_pin":"«1234»","pin":"«ann@example.org»"}',
  'PASS «secret»',
  'to=«JOHN@EXAMPLE.COM» «john@EXAMPLE.COM» /users/«JOHN@EXAMPLE.COM»',
  'Kerberos is down, says «ann@example.com»',
  // Cards do get typed into fields for ids, and a leak can't be taken back.
  `order_id=«${CARD}»`,
  'Server=db;Password=«p;w»;User=sa',
  String.raw`secret="«a \" b»" api_key: '«x y»' :token => "«z»" user[password]=«q»`,
  'msg="login with password=«abc»" level=info',
  'password="«never closed»\nnext line',
  'Authorization: Basic «YTpi» status=200\nCookie: «a=1; b=2»\nHost: x',
  `sent Bearer «${run(20)}1» to https://ann:«p@ss»@db.example.org/x`,
  "run --db-password «abc» --verbose; CREATE ROLE a PASSWORD '«abc»'",
  '<Password Type="x">«a b»</Password><Data Name="Token">«c»</Data><secret><![CDATA[«<d>»]]></secret>',
  '<input name="password" value="«abc»"/>',
  "UPDATE u SET `password`='«a b»', `api_key` = '«c»'; pwd=`«d e»` pwd: “«f g»” x",
  's:8:"password";s:3:"«a b»"; ["pwd"]=> string(3) "«c d»" {:api-key "«e f»"} set password "«g»"',
  'INSERT [["name", "ann"], ["password", "«abc»"]]',
  '{"attributes":[{"key":"db.password","value":{"stringValue":"«a»"}},{"key":"n","value":{"stringValue":"b"}}]}',
  '[{"Name":"Password","NewValue":"«a»","OldValue":"«b»"},{"field":"pin","rejectedValue":"«1234»"}]',
  '<input name="token" id="t" value="«a»"><p name="apiKey" n="1">«b»</p><s name="pwd" n="1"><value>«c»</value></s>',
  'ParameterBinding(New-User): name="Password"; value="«a»"\nParameterBinding(ConvertTo-SecureString): name="String"; value="«b»"',
  'Password                : «abc»\nApiKey.........: «def»',
  'password is: «hunter2», password for ann: «hunter3»',
  'password_repeat=«a»&passwordAgain=«b»&pwd_current=«c»',
  'cfgattr="type[static]psksecret[«ENC a1->ENC b2»]passwd[«hunter2»]comments[x]" msg="Edit"',
  'psksecret[«opensesame»]',
  '{"passwords":{"domain":"«hunter22x»","path":"«opensesame»"}}',
  '{"secrets":{"db":"«opensesame»","n":["«a»"]},"cookies":{"session_id":"«b»"},"c":"d"}',
  '{"cookies":[{"name":"sid","value":"«a»","domain":"b.org","path":"/"}],"secrets":["«hunter2»"]}',
  "Cookies: «a=1; b=2»\ncookies={«'sid': 'c'»}",
  'credentials.key=«a» secret.key=«b» credential_key: «c»',
  '{"credentials":{"user":"ann","key":"«a»"},"token":{"type":"b","value":"«c»"},"key":"d"}',
  'otp_code=«123456» securityCode=«123» mfa-code: «654321» {"totp_code":"«a1»"}',
  'upn=«ann_example.org#EXT#@corp.onmicrosoft.com»',
  '1,"{""password"":""«a b»"",""n"":1}",2',
  `key: -----BEGIN RSA ${'PRIVATE'} KEY-----«\n${run(64)}\n${run(20)}==\n»-----END RSA ${'PRIVATE'} KEY----- end`,
  ...Array.from({ length: 24 }, () => `got «${token()}», and went on`),
])('hides the marked parts of %j', hidesMarked)

test.each([
  'mysql -u root -p«S» shop; sshpass -p «S» ssh -p 22 a',
  "mysqldump -h db -P 3306 -p'«S a»' shop",
  'curl -su ann:«S» https://x.example/; curl "https://x/?a=1&b=2" --user "ann:«S b»"',
  'docker login -u ann -p «S» r && redis-cli -a «S» ping | sqlcmd -U sa -P «S»',
  String.raw`NET USE \\srv\c$ /user:CORP\ann «S»`,
  'net user bob «S» /add',
  'smbclient //h/s -U ann%«S»',
  'ConvertTo-SecureString -String "«S»" -AsPlainText',
  '{"args":["mysql","-uroot","-p«S»","shop"],"b":["curl","-u","ann:«S2»"]}',
  String.raw`{"CommandLine":"\"C:\\bin\\mysql.exe\" -p\"«S a»\" shop"}`,
  'type=EXECVE a0="mysql" a1="-uroot" a2="-p«S»" a3="shop"',
  'https://a.example/c?sv=2022&sig=«SS%2B%3D»&se=1 /x?Signature=«SS» /cb?code=«SS»&state=1',
  'Server=db;Password=«S two words»;Encrypt=true Driver={x};Pwd=«{S;x}»;Db=1',
  'jdbc:oracle:thin:scott/«S»@db:1521/x ann:«S2»@tcp(db)/shop postgres://a:«S/x»@db/x',
  "CREATE USER a IDENTIFIED WITH sha BY '«S»'; ALTER USER scott IDENTIFIED BY «S2»;",
  'username admin password 0 «S»',
  'password\t«S» and your password is «S2»',
  'db_pw=«S» psk=«S2» secret_key_base=«S3» PHPSESSID=«S4»',
  '{"pw":"«S»","api_keys":["«S2»"],"headers":[["Authorization","«S3»"]]}',
  '<name>db.password</name>\n <value>«S»</value><key>Password</key><string>«S2»</string>',
  '- name: DB_PASSWORD\n  value: «S»',
  'form-data; name="password"\r\n\r\n«S»\r\n--b',
  'curl -X POST \\\n  -u "ann":"«S»" x; 7z a -mx9 -p«S2» a.7z; openssl enc -k «S3»',
  'echo «S» | sudo -S id; htpasswd -bc f ann «S2»; splunk list -auth admin:«S3»',
  'xfreerdp /u:a /p:«S» /v:h; tacacs-server key 7 «S2»; set password ENC «S3»',
  '\x1b[36mpassword\x1b[0m=«S» \x1b[36mpwd=\x1b[0m«S2»\x1b[0m',
  `[('api_key', '«S»')] setPassword("«S2»") Key=password,Value=«S3» cs(Cookie)=«S4»`,
  '{"ParameterKey":"DbPassword","ParameterValue":"«S»"}',
  'userPassword:: «S»\npassword: |\n  «S2»\nPASSWORD_PROD=«S3»',
  'curl https://x.example -u «S»: -d a=1; curl --user "«S2»:X" x; https://«S3:»@x.example/',
  'FTP command: Client "10.0.0.1", "PASS «S»"\r\nUSER ann\r\nPASS «S2» 230',
  'CEF:0|a|b|1|2|c|3|cs1Label=password cs1=«S and more» cs2=x cs2Label=user',
  'CEF:0|a|b|1|2|c|3|cs3=«S» cs1=x cs1Label=user cs3Label=API Key\ncs3=y',
  '{"cs1":"«S»","cs1Label":"User Password","cs2":"x","cs2Label":"user"}',
  'Authorization: «GenieKey SS» status=200',
  'Authorization: «OAuth oauth_nonce="1", oauth_token="S"»',
  'Authorization: Digest «username="ann", response="S"»',
  'Authorization: «abcdef» 2026-01-01T10:00:00Z',
  '{"accessKey":{"userName":"ann","created_at":1,"secretAccessKey":"«S»","other":"«S2»"}}',
])('hides a password that its place gives away: %j', (text) =>
  hidesMarked(text.replace(/«.*?»/g, (value) => value.replaceAll('S', `${run(9)}7aB`))),
)

const KEY = 'q8Zr3LmN0pWx7YtB5vKc2JdH9sGf4AeU6iOo1TnR'
  .toLowerCase()
  .replace(/\d./g, (it) => it.toUpperCase())
const key = (length) => KEY.repeat(3).slice(0, length)

test.each([
  ...[
    ['tskey', `-auth-k1CNTRL-${key(32)}`],
    ['gh', `s_12345_eyJ${key(20)}.${key(40)}.${key(9)}-${key(30)}`],
    ['gl', `rtr-${key(20)}`],
    ['dp.sc', `im.${key(43)}`],
    ['nf', `c_${key(36)}`],
    ['dt0s', `06.${key(24)}.${key(64)}`],
    ['hf', `_${key(34)}`],
    ['cfut', `_${key(48)}`],
    ['sha256', `~${key(43)}`],
    ['dp.st', `.prod.${key(43)}`],
    ['IQoJb3Jp', `Z2lu${key(80)}+/==`],
    ['a.b8', `Q~${key(20)}~_${key(12)}`],
    [`${key(52)}JQQ`, `J99${key(26)}`],
    [`${key(76)}+A`, `St${key(6)}==`],
    [`${key(14)}.atlas`, `v1.${key(67)}`],
    ['$6', `$salt$${key(86)}`],
    ['$krb5', `tgs$23$*a$B$c/d:1*$${'0a'.repeat(16)}$${'1b'.repeat(40)}`],
  ].map((parts) => `got:«${parts.join('')}»:1 and \x1b[33m«${parts.join('')}»`),
  `using token «${KEY}». Invalid API key provided: «${key(30)}», secret '«${key(24)}»' expired`,
  `MAIL_KEY=«${KEY}» auth=«${key(24)}» x-functions-key: «${key(30)}==»`,
  `{"auths":{"r":{"auth":"«${KEY}»"}},"m":"{\\"routing_key\\":\\"«${'0a'.repeat(16)}»\\"}"}`,
  `a /ntlm:«${'0a'.repeat(16)}» b`,
])('hides a key by its form, or by a word and its look: %j', hidesMarked)

test.each([
  `auth=publickey PUBLIC_KEY=${KEY} SORT_KEY=CustomerOrdersByCreationDate2024 cache_key=${KEY}`,
  'routing_key=orders.europe.created.v2 token 123e4567-e89b-12d3-a456-426614174000 was revoked',
  'pul-request-builder-for-the-main-branch s/(a)(b)/$1$2/ lodash@4.17.21.tgz 7z a -p a.7z',
  'arn:aws:secretsmanager:eu-west-1:1:secret:prod/db ann ALL=(ALL) NOPASSWD: /bin/ls',
  'Failed to reset password: user not found; Authorization: failed com.example.AccessDenied',
  '{"secret":{"secretName":"tls","defaultMode":420},"password":"HIDDEN_DUE_TO_SECURITY_REASONS"}',
  'System, PublicKeyToken=b77a5c561934e089 /ticks/638000000000000007',
  'pin=17 pin=GPIO17 spin=1000 ping=1234 {"pin":true,"mapping":1234,"gpioPin":4} resenha=boa',
  'PASS src/a.test.js\nPASS test_login\nPASS TCP 10.0.0.1\nPASS 120ms\nbuild PASS today\nstatus=PASS n=1234\nftp "PASS (hidden)"',
  'cs1Label=password policy cs1=strict cs2Label=token cs2= cs3=x',
  'curl -u ann: x; curl --negotiate -u : x',
  'HTTP/web.example.com@EXAMPLE.COM ann@CORP.LOCAL',
  'krb5kdc[1]: AS_REQ 10.0.0.1: ISSUE: ann@EXAMPLE.COM for krbtgt/EXAMPLE.COM@EXAMPLE.COM',
  '{"principal":"ann@EXAMPLE.COM","m":"ugi=bo@EXAMPLE.COM (auth:KERBEROS)"}',
  'token=$(cat f) pwd="$env:PW"',
  'mkdir -p /a; ssh -p 22 h; mysql -P 3306 -p shop; docker run -p 80:80 -u 1:1 x; curl -u ann https://x',
  'net user bob /delete & net user bob * & net use z: /delete; a host identified by name',
  'sig=11 signature="ET POLICY" /x?code=200&key=reports-for-the-last-year http://h:80/a/@b.js',
  'Message-ID: <1.a@mail.example.org> {"messageId":"<1.a@mail.example.org>"}',
  'pass=3 fail=0 pwd=/home/ann password=$DB_PASSWORD token={{ t }} password=? token=<nil> aGpw=,',
  'password expired; password 3 times; secret default/db-1 not found; {"allow":["cookie","accept"]}',
  '1714564800123 1714564800123456 1714564800123456789 4111111111111112 9999999999999995',
  `0.${CARD} 0x${CARD} ab${CARD}cd trace_id=4111111111111111110 blk_4111111111111111110`,
  '000-12-3456 666-12-3456 123-00-4567 1-078-05-1120 078051120 2024-05-01 12:00:00 DE88370400440532013000',
  'user@1000.service logo@2x.png aes128-gcm@openssh.com git@github.com:a/b pkg@1.2.3 [id@32473 a="1"]',
  'Failed password for root; passwd: password updated; invalid token: expired; using password: YES',
  'PWD=/home/ann password= user=ann bypass=on nextToken=abc tokens=5 password=**** token_type=jwt',
  '{"has_password":true,"password":null,"token":"","credentials":{"expires":1},"n":1.10}',
  '{"trace_id":4111111111111111110,"Nonce":"4111111111111111110"}',
  String.raw`a%2fPWD\=&a%2fMBX%2f%40value\=1`,
  'msg="wrong password " user="ann" q="reset password" n="1"',
  'type="token" user="ann" value="5" <a href="/password" class="b">Reset</a> password for ann: expired',
  '$Credential = New-Object PSCredential($u, $p); icm -Credential $Credential; $pwd = Read-Host',
  'ParameterBinding(New-User): name="Password"; value="System.Security.SecureString"',
  '$w.Proxy.Credentials = [System.Net.CredentialCache]::DefaultNetworkCredentials; $c.Credentials=[Net.CredentialCache]::DefaultCredentials',
  'passwd[1234]: changed; name="password[confirm]" token[0] "passwd[812]" password[*]',
  'failed to list secrets: forbidden; secrets=12 cookies=enabled --secrets /run/secrets/v1',
  '{"imagePullSecrets":[{"name":"hub-1"}],"secrets":["db-password"],"resource":"secrets"}',
  'Invalid OTP code: expired; security_code=OK status_code=200',
  'arn:aws:secretsmanager:*:*:secret:rds-db-*',
  'Bearer authentication failed from 10.0.0.1 for Basic something',
])('leaves %j', (text) => expect(redacted(text)).toBe(text))

test('IP addresses go only when asked for', () => {
  const text =
    '10.0.0.1:80 [2001:db8::1]:443 ::ffff:1.2.3.4, 12:30:45 1.2.3.4.5 999.1.1.1 Face::add a@b.org'
  expect(redacted(text, { kinds: ['ip'], replacement: '#' })).toBe(
    '#:80 [#]:443 #, 12:30:45 1.2.3.4.5 999.1.1.1 Face::add a@b.org',
  )
})

describe('JSON', () => {
  test.each([
    [`{"n":1.10,"c":${CARD},"ssn":123456789}`, '{"n":1.10,"c":"#","ssn":"#"}'],
    ['{"password":{"old":1,"new":["a"]},"b":"c"}', '{"password":{"old":"#","new":["#"]},"b":"c"}'],
    [
      '{"e":[{"name":"DB_PASSWORD","value":"a"},{"value":"b"}]}',
      '{"e":[{"name":"DB_PASSWORD","value":"#"},{"value":"b"}]}',
    ],
    ['{"a@b.org":1,"c@d.org":2}', '{"#":1,"#_2":2}'],
    ['{"pwd":"a","pwd":"b","p\\u0077d":"c"}', '{"pwd":"#","pwd":"#","p\\u0077d":"#"}'],
    [`{"m":"x\\nann\\u0040b.org {\\"c\\":${CARD}}"}`, '{"m":"x\\n# {\\"c\\":\\"#\\"}"}'],
  ])('%s stays valid, as an object and as text', (json, expected) => {
    const [event] = through(jsonEvent(json), ['redact', { replacement: '#' }])
    expect(sent(event)).toContain(`"event":${expected}`)
    expect(marked(`<13>app: ${json} end`)).toBe(`<13>app: ${expected} end`)
  })
})

test('fields, their names and metadata are redacted, and a password is followed to its copies', () => {
  const event = {
    _raw: 'password=opensesame and again opensesame',
    source: '/home/ann@example.org/log',
    copy: 'x opensesame',
    'ann@example.org': { n: Number(CARD), token: 'abc' },
  }
  expect(one('redact', {}, event)).toEqual({
    _raw: 'password=REDACTED_SECRET and again REDACTED_SECRET',
    source: '/home/REDACTED_EMAIL/log',
    copy: 'x REDACTED_SECRET',
    REDACTED_EMAIL: { n: 'REDACTED_CARD', token: 'REDACTED_SECRET' },
  })
  expect(one('redact', {}, { _raw: { pwd: 'a' } })._raw).toEqual({ pwd: 'REDACTED_SECRET' })
})

test("CEF's labels count among parsed fields", () => {
  const fields = { _raw: 'x', cs1Label: 'password', cs1: 'abc', cs2Label: 'user', cs2: 'ann' }
  expect(one('redact', {}, fields)).toEqual({ ...fields, cs1: 'REDACTED_SECRET' })
})

test('keys add secrets, and ignoreKeys spare values', () => {
  const conf = { keys: ['door_code'], ignoreKeys: ['actor'], replacement: '#' }
  expect(redacted('frontDoorCode=12 actor=a@b.org to=c@d.org', conf)).toBe(
    'frontDoorCode=# actor=a@b.org to=#',
  )
  expect(redacted('{"actor":{"id":"a@b.org"},"door-code":1}', conf)).toBe(
    '{"actor":{"id":"a@b.org"},"door-code":"#"}',
  )
})

test.each(['cookies', 'team_secrets', 'security_code'])('the own key %s hides a word', (key) => {
  const conf = { keys: [key], replacement: '#' }
  expect(redacted(`${key}=horse`, conf)).toBe(`${key}=#`)
  expect(redacted(`{"${key}":"correct horse"}`, conf)).toBe(`{"${key}":"#"}`)
})

test('last digits can stay, and a keyed hash is the same however a value is written', () => {
  expect(redacted('4111 1111 1111 1111 078-05-1120 a@b.org', { keepLast: 4 })).toBe(
    'XXXX XXXX XXXX 1111 XXX-XX-1120 REDACTED_EMAIL',
  )
  const hash = (value) => createHmac('sha256', 'k').update(value).digest('hex').slice(0, 16)
  const once = redacted('Ann@b.org ann%40b.org 4111-1111-1111-1111', { hashKey: 'k' })
  const email = `REDACTED_EMAIL_${hash('ann@b.org')}`
  expect(once).toBe(`${email} ${email} REDACTED_CARD_${hash(CARD)}`)
  expect(() => redacted('', { hashKey: { env: 'UNSET' } })).toThrow('UNSET is not set')
})

test('a second pass changes nothing', () => {
  const once = redacted(`password=abc {"token":"d"} a@b.org ${CARD}`, { hashKey: 'k' })
  expect(redacted(once, { hashKey: 'k' })).toBe(once)
})

test('a value is found at every offset, also in a long text', () => {
  for (const length of [0, 16_360]) {
    for (let pad = length; pad < length + 26; pad++) {
      for (const text of ['pwd=«a»', '«078-05-1120»', '«NO9386011117947»'])
        hidesMarked(' '.repeat(pad) + text)
    }
  }
})

test.each([
  ...[
    'a@',
    '1',
    '1111 ',
    'password=',
    'password="',
    'pwd=a ',
    'pwd=a b ',
    'eyJ-',
    '{"',
    '{"a":1} ',
    '%25',
    '\\',
  ],
  ...[
    'a@b.org ',
    'Cookie: a=1; ',
    '://a:b',
    '<secret>',
    '<a key="pwd" ',
    'Bearer ',
    'card ',
    'DE89',
    'pwd  ',
    'pwd\\',
  ],
  ...[
    `-----END ${'PRIVATE'} KEY-----`,
    `-----BEGIN ${'PRIVATE'} KEY-----`,
    'pwd:["',
    '<pwd><![CDATA[',
    'Bearer+',
    'curl -u ',
    'mysql ',
    '"mysql","-pa",',
    'net use "',
    ';pwd={',
    '?sig=',
    'auth=',
    '$6$',
    '$krb5tgs$',
    'pul-',
    'EAA-',
    'echo ',
    'cs1Label=pwd ',
    'cs1Label=pwd cs1=a',
    'USER PASS ',
    'pin=',
    '密码=',
    'pwd="密码=a',
    'a@B.CO ',
    'token aaaaaaaaaaaaaaaaaaaa.',
    'secrets:',
    "cookies:['",
  ],
])('256 KiB of %j takes no quadratic time', (unit) => {
  const text = `${unit.repeat(2 ** 18 / unit.length)}\n"' ann@example.org`
  expect(redacted(text)).not.toContain('ann@')
})

test('objects that are nested under a token and never closed take no quadratic time', () => {
  expect(redacted(`${'{"token":'.repeat(100_000)}"ann@example.org`)).not.toContain('ann@')
})

test('an event that it fails on is a dead letter', () => {
  const { run, deadLetters } = pipeline([{ id: 'redact', filter: 'JSON.parse(_raw)' }])
  expect(run('a@b.org')).toEqual([])
  expect(deadLetters).toHaveLength(1)
})

describe('through a collector', () => {
  const relay = (maxEventBytes?, runtime?) =>
    startRelay(
      {
        admin: { port: 0, token: 'admin-token-for-tests' },
        sources: [hecSource({ breakerRulesets: ['r'] })],
        rulesets: [{ id: 'r', rules: [{ name: 'r', type: 'json', maxEventBytes }] }],
        pipelines: [{ id: 'p', conf: { functions: [{ id: 'redact' }] } }],
        routes: [{ id: 'all', pipeline: 'p', output: 'out' }],
      },
      { runtime },
    )
  const rawOf = ({ sink }) => sink.events.map(({ event }) => event).join('')

  test("repeated keys and the request's metadata keep nothing, and findings are counted", async () => {
    await using collector = await relay()
    await collector.post(`${EVENT}?source=ann@example.org`, '{"event":"clean"}')
    await collector.post(
      EVENT,
      `{"event":"a","fields":{"c":"${CARD}","c":"none"}}{"event":${CARD}}`,
    )
    await collector.post(EVENT, `{"event":"${CARD}","event":"b"}{"event":"c","stray":"${CARD}"}`)
    await collector.sink.received(5)
    expect(collector.sink.text).not.toMatch(/4111|ann@/)
    const headers = { authorization: 'Bearer admin-token-for-tests' }
    const metrics = await fetch(`${adminUrlOf(collector)}/metrics`, { headers })
    expect(await metrics.text()).toMatch(/redactions_total\{[^}]*kind="email"[^}]*\} 1\n/)
  })

  test.each(['bun', 'deno'])('keys of other languages are found on %s', async (runtime) => {
    await using collector = await relay(undefined, runtime)
    const keys = [
      'Kennwort',
      'CONTRASEÑA',
      'nova_senha',
      'Mot de passe\xa0',
      'ПАРОЛЬ',
      'hasło',
      '密码',
    ]
    const events = keys.flatMap((key) => [
      `${key}=hunter2 n=1`,
      `${key}：hunter2`,
      { [key.trim()]: 'hunter2' },
    ])
    await collector.post(EVENT, events.map((event) => JSON.stringify({ event })).join(''))
    const got = await collector.sink.received(events.length)
    expect(JSON.stringify(got.map(({ event }) => event))).toBe(
      JSON.stringify(events).replaceAll('hunter2', 'REDACTED_SECRET'),
    )
  })

  test('a value is hidden wherever a long line is cut, or else its pieces are dead letters', async () => {
    await using collector = await relay(2000)
    for (let pad = 1950; pad < 2001; pad += 5) {
      await collector.post(RAW, `${'.'.repeat(pad)} ${CARD} password=hunter2hunter2 end\n`)
    }
    await collector.post(RAW, `password="${'hunter2 '.repeat(700)}"\nlast\n`)
    await waitFor(() => rawOf(collector).endsWith('last'))
    expect(rawOf(collector).match(/end/g)).toHaveLength(11)
    expect(rawOf(collector)).not.toMatch(/\d|hunt|nter/)
  })
})
