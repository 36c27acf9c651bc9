import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import nginx from '../../rulesets/nginx.json' with { type: 'json' }
import { pipelineOf } from '../support/builders.ts'
import { adminUrlOf, hecSource, RAW, runCli, startCollector, TOKEN } from '../support/collector.ts'
import { makeCertificate } from '../support/network.ts'
import { eventually, waitFor } from '../support/sink.ts'
import { CHROMIUM, launch } from './browser.ts'
import { captureApplyAndRollBack, MASKING, textsAt } from './journey.ts'
import { ADMIN_TOKEN, EDIT_TOKEN, editable, startAdmin } from './support.ts'
import { openWorkbench, shows } from './workbench.ts'

const CLICKHOUSE = process.env.TEST_CLICKHOUSE_URL
const MARKUP = '<img src=x onerror="document.title=1">'
const fieldsOf = (add) => Object.entries(add).map(([name, value]) => ({ name, value }))
const evalOf = (add) => ({ id: 'eval', conf: { add: fieldsOf(add) } })

/** What the browser does with stand-ins for Node's modules. */
const LIBRARY = {
  md5: 'C.Mask.md5(_raw)',
  sha1: 'C.Mask.sha1(_raw)',
  sha3: 'C.Mask.sha3_256(_raw)',
  crc: 'C.Mask.crc32(_raw)',
  hmac: "C.Crypto.createHmac(_raw, 'key', 'sha512', 'base64')",
  base64: 'C.Encode.base64(_raw)',
  text: 'C.Decode.base64(C.Encode.base64(_raw))',
  urlSafe: "C.Decode.base64('w6k_Pz4-') + Buffer.from('é??>>').toString('base64url')",
  gzip: 'C.Decode.gzip(C.Encode.gzip(_raw))',
  inflate: "C.Decode.inflate('eJxLBAAAYgBi')",
  owner: "C.Lookup('owners.csv', 'key').match('é', 'owner')",
  local: "C.Time.strftime(_time, '%F %T', false)",
}

const owners = (name) => Buffer.from(`key,owner\né,${name}\n`, 'latin1')
const SIGMA =
  'title: Paid\nlogsource: { product: shop }\ndetection: { words: [paid], condition: words }'
const FILES = {
  'owners.csv': owners('Zoë'),
  'salt.txt': 'SECRETfile',
  'rules/paid.yml': SIGMA,
  'tag.json': pipelineOf('tag', evalOf({ team: "'soc'" })),
  'rulesets.json': `[
  { "id": "rows", "rules": [
    // From the API
    { "name": "api", "condition": "_raw[0] == '{'", "type": "json_array", "jsonArrayField": "rows", "jsonTimeField": ["day", "at"] },
    { "name": "never", "condition": "false" }
  ] },
  { "id": "pipes", "rules": [{ "condition": "sourcetype == 'pay'", "eventBreakerRegex": "/[|]/" }] }
]`,
}
const CONFIG = {
  admin: editable,
  timezone: 'Europe/Amsterdam',
  sources: [
    hecSource({
      breakerRulesets: ['rows', 'pipes'],
      metadata: fieldsOf({ site: "'ams'" }),
      authTokens: [
        { id: 'plain', token: TOKEN },
        { id: 'pay', token: 'SECRETpay', sourcetype: 'pay', metadata: fieldsOf({ tier: "'pci'" }) },
      ],
    }),
  ],
  rulesets: ['rulesets.json'],
  vars: [
    { id: 'salt', type: 'encryptedString', value: { file: 'salt.txt' } },
    { id: 'pepper', type: 'encryptedString', value: 'SECRETvar' },
  ],
  lookups: [{ id: 'owners.csv', file: 'owners.csv', encoding: 'windows-1252', settleSeconds: 0 }],
  pipelines: [
    'tag.json',
    pipelineOf('quiet', { id: 'drop', filter: "_raw == 'noise'" }, evalOf({ _raw: "'masked'" })),
    pipelineOf('library', evalOf(LIBRARY)),
    pipelineOf('detect', {
      id: 'sigma',
      conf: { rules: ['rules/'], logSources: [{ filter: 'true', product: 'shop' }] },
    }),
  ],
  routes: [
    { id: 'errors', filter: "level == 'error'", final: false, pipeline: 'tag', output: 'devnull' },
    { id: 'chatter', filter: "sourcetype == 'chat'", pipeline: 'quiet', output: 'devnull' },
    { id: 'payments', filter: "sourcetype == 'pay'", pipeline: 'library', output: 'out' },
    { id: 'all', output: 'out' },
  ],
}

const rowsOf = (rows) =>
  rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)))

if (!CHROMIUM) console.warn('Skipping the tests of the Build view: chromium is not on PATH')

describe.skipIf(!CHROMIUM)('the Build view', () => {
  let browser: Awaited<ReturnType<typeof launch>>
  /** No test applies a change to it. */
  let collector: Awaited<ReturnType<typeof startAdmin>>
  beforeAll(async () => {
    ;[browser, collector] = await Promise.all([launch(), startAdmin(CONFIG, { files: FILES })])
  })
  afterAll(async () => {
    await browser?.close()
    await collector?.[Symbol.asyncDispose]()
  })
  const pathOf = (name) => join(collector.folder.path, name)

  test('goes from a capture to a changed pipeline and back, with two workers over TLS', async () => {
    const { key, cert } = makeCertificate('console')
    const admin = { ...editable, tls: { key: 'key.pem', cert: 'cert.pem' } }
    const files = { ...MASKING.files, 'key.pem': key, 'cert.pem': cert }
    await using own = await startAdmin({ ...MASKING.config, admin, workers: 2 }, { files })
    own.adminUrl = () => adminUrlOf(own).replace('http', 'https')
    await captureApplyAndRollBack(browser, own, textsAt(own.sink))
  })

  test.skipIf(!CLICKHOUSE)('does so at ClickHouse, given TEST_CLICKHOUSE_URL', async () => {
    const { origin: url, username, password } = new URL(CLICKHOUSE)
    const headers = { 'x-clickhouse-user': username, 'x-clickhouse-key': password }
    const query = async (body) => (await fetch(url, { method: 'POST', body, headers })).text()
    const table = `t${crypto.randomUUID().slice(0, 8)}`
    await query(`CREATE TABLE ${table} (_raw String) ENGINE = Memory`)
    const destinations = [{ id: 'out', type: 'clickhouse', url, table, username, password }]
    const config = { ...MASKING.config, sources: [hecSource()], destinations, defaultOutput: 'out' }
    await using own = await startCollector(config, MASKING)
    const stored = async () => (await query(`SELECT _raw FROM ${table}`)).split('\n')
    await captureApplyAndRollBack(browser, { ...own, adminUrl: () => adminUrlOf(own) }, stored)
  })

  test('Preview and Trace give what a POST gives, also once a lookup has changed', async () => {
    const body = '2026-07-01 12:00:00 Zoë paid €5 😀|2026-07-01 12:00:01 refund'
    async function posted(query) {
      const before = collector.sink.events.length
      await collector.post(RAW + query, body, { authorization: 'Splunk SECRETpay' })
      const events = await collector.sink.received(before + 2)
      const { event: _raw, time: _time, fields, ...metadata } = events[before]
      return { _raw, _time, ...metadata, ...fields }
    }
    await using page = await openWorkbench(browser, collector)
    const inspector = page.locator('.inspector')
    async function showsAs({ _raw, _time, ...fields }) {
      const others = ({ cribl_breaker, ...rest }) => rest
      await inspector.getByRole('tab', { name: 'Fields' }).click()
      await eventually(
        async () => {
          const shown = Object.fromEntries(await rowsOf(inspector.locator('dl div')))
          return others({ ...shown, _time: Date.parse(shown._time?.split(',')[0]) / 1000 })
        },
        others({ _time, ...fields }),
      )
      await inspector.getByRole('tab', { name: 'Trace' }).click()
      await eventually(
        async () => {
          const changes = await rowsOf(inspector.locator('.way dl div'))
          return others(Object.fromEntries(changes.map(([name, json]) => [name, JSON.parse(json)])))
        },
        others({ _raw, _time, ...fields }),
      )
    }
    await page.choose('Through', 'the whole config')
    await page.choose('Token', 'pay')
    await page.upload(body)
    await page.outCount(2)
    await page.locator('.line.starts').first().click()
    const first = await posted('')
    expect(first).toMatchObject({ host: '127.0.0.1', site: 'ams', tier: 'pci', owner: 'Zoë' })
    await showsAs(first)

    collector.folder.write('owners.csv', owners('Renée'))
    await waitFor(async () => (await posted('')).owner === 'Renée')
    const given = { Host: 'web-1', Source: 'pay.log', Index: 'money' }
    for (const [name, value] of Object.entries(given)) await page.box(name).fill(value)
    await showsAs(await posted('?host=web-1&source=pay.log&index=money'))

    await page.open('detect')
    await page.choose('Through', 'this pipeline alone')
    await page
      .card('sigma')
      .getByText(/1 of 2 changed|2 in, 3 out/)
      .waitFor()

    await page.choose('Through', 'the whole config')
    await page.choose('Token', 'plain')
    await page.choose('Body', 'HEC envelopes')
    await page.upload('{"event":{"level":"error"}}', 'one.json')
    await page.tab('Trace').click()
    const steps = ['', 'source:in/metadata', 'errors', 'tag/1:eval', 'devnull', 'all', 'out']
    await shows(page.locator('[data-kind] > b'), steps)
    await page.upload('{"event":', 'cut.json')
    await page.getByText('The envelope is not a complete JSON object').waitFor()
  })

  test('each suggested ruleset wins its own log, and no edit or reload loses work', async () => {
    await using page = await openWorkbench(browser, collector)
    await page.getByText('Try an example').click()
    await page.outCount(10)
    await page.button('Suggest a ruleset').click()
    await page.getByText('won · 7 events').waitFor()
    await eventually(
      () => page.locator('.line time').first().textContent(),
      '2026-03-01 11:00:01.204',
    )

    await page.upload('at,user\r\n2026-01-01 10:00:00,ann\r\n2026-01-01 10:00:01,bob\r\n', 'b.csv')
    await page.outCount(3)
    await page.button('Suggest a ruleset').click()
    await page.getByText('won · 2 events').waitFor()
    await page.button('Previous sample').click()
    await page.getByText(/^rule app:/).waitFor()
    await page.button('Previous sample').click()
    await page.getByText(/^rule app-2:/).waitFor()

    await page.tab('Sample').click()
    await page.box('Sample').press('ControlOrMeta+End')
    await page.keyboard.insertText('2026-01-01 10:00:02,eve')
    await page.keyboard.press('Enter')
    await page.button('Remove app-2').first().click()
    await page.reload()
    expect(page.questions).toEqual(['beforeunload'])
    await page.button('Undo').click()
    await page.outCount(3)
    await page.button('Make a test').click()
    await page.getByText('Added the test').waitFor()
    const { tests, sources } = JSON.parse(await page.downloaded())
    expect(sources[0].breakerRulesets).toEqual(['app-2', 'app', 'rows', 'pipes'])
    expect(tests[0].text.map((line) => line.slice(-4))).toEqual([
      'ser\r',
      'ann\r',
      'bob\r',
      'eve\r',
      '',
    ])

    for (const _edit of ['test', 'second', 'first']) await page.button('Undo').click()
    await page.getByText('The files on disk').waitFor()
    const posts = page.seen.filter((request) => request.postData()?.includes('Exception'))
    expect([posts, page.faults]).toEqual([[], []])
  })

  test('forms keep lists, comments and the open card, and idle settings are named', async () => {
    await using page = await openWorkbench(browser, collector)
    await page.open('rows')
    await page.upload(
      `{"rows":[{"day":"2026-01-01","at":"10:00:00","a":"é😀"},\n{"at":"11:00:00","day":"2026-01-01","a":${JSON.stringify(MARKUP)}}]}`,
    )
    await shows(page.locator('.line time'), ['2026-01-01 09:00:00.000', '2026-01-01 10:00:00.000'])
    await page.tab('In').click()
    await shows(page.locator('.in .between'), ['{"rows":[', ',', ']}'])
    expect(await page.locator('main img').count()).toBe(0)

    await page.card('api').click()
    await page.button('Move api down').click()
    await shows(page.locator('.title[aria-expanded=true] b'), ['api'])
    await page.write('JSON time field 1', 'when')
    await page.getByText('No event has "when", the jsonTimeField of rows:api').waitFor()
    await page.button('Remove JSON time field 2').click()
    const [never, remark, api] = (await page.downloaded()).split('\n').slice(2, 5)
    expect([never, remark]).toEqual([
      '    { "name": "never", "condition": "false" },',
      '    // From the API',
    ])
    expect(api).toEndWith('"jsonTimeField": ["when"] }')

    await page.button('Set Timestamp').click()
    await page.write('Format', '%Y')
    await page.locator('.section').getByRole('combobox', { name: 'Type' }).selectOption('auto')
    await page.getByText('ignores its timestamp.format, because timestamp.type is "auto"').waitFor()

    await page.write('Condition', '1 +')
    await page.getByRole('button', { name: /^rulesets\[0\]\.rules\[1\]\.condition/ }).waitFor()
    await page.getByRole('tab', { name: 'Out', exact: true }).waitFor()
    expect(await page.getByText(/\d+ events?\b/).count()).toBe(0)

    await page.button('Add a ruleset').click()
    await page.choose('Start from a shipped ruleset', 'nginx')
    await page.card(nginx.rules[0].name).waitFor()
  })

  test("the JSON editor completes keys and a pasted log's fields, and marks errors", async () => {
    const permissions = ['clipboard-read', 'clipboard-write']
    await using page = await openWorkbench(browser, collector, { permissions })
    await page.evaluate(() => navigator.clipboard.writeText('pasted\n\tmore'))
    await page.box('Sample').press('ControlOrMeta+V')
    await shows(page.locator('.out .part'), ['pasted', '\tmore'])
    await page.getByRole('region', { name: /^Events/ }).press('ArrowDown')
    await page.getByText('Event 1', { exact: true }).waitFor()
    await page.tab('JSON').click()
    const complete = async (typed, option) => {
      await page.keyboard.insertText(typed)
      await page.getByRole('option', { name: new RegExp(`^${option}`) }).click()
    }
    await page.write('tag.json as JSON', '{"id": "tag", "conf": {"functions": [{"id": "drop", }]}}')
    for (const _character of '}]}}') await page.keyboard.press('ArrowLeft')
    await complete('fil', 'filter')
    await page.keyboard.type('"')
    await complete('cribl_br', 'cribl_breaker')
    await page.outCount(0)
    await page.keyboard.type(' +')
    await page.locator('.cm-lintRange-error', { hasText: '"filter"' }).waitFor()
    expect(page.faults).toEqual([])
  })

  test('a runaway step can be stopped, and all of a 5 MB sample can be reached', async () => {
    await using page = await openWorkbench(browser, collector)
    await page.upload('line\n'.repeat(900))
    await page.outCount(900)
    await page.evaluate(() => {
      const { postMessage } = Worker.prototype
      let started = ''
      Worker.prototype.postMessage = function (call) {
        if (call.name === 'start') started = JSON.stringify(call.given[0].document)
        if (call.name === 'advance') globalThis.isSlow = started.includes('repeat(')
        postMessage.call(this, call)
      }
    })
    await page.write('Add 1 value', 'C.Mask.sha256(_raw.repeat(5e6))')
    await waitFor(() => page.evaluate(() => globalThis.isSlow))
    await page.button('Stop').click()
    await page.getByText(/^Stopped/).waitFor()
    expect(await page.getByText(/\b900\b/).count()).toBe(0)

    await page.button('Undo').click()
    const line = (index) => `2026-03-01T12:00:00Z é ${'x'.repeat(70)} ${index + 1}\n`
    await page.upload(Array.from({ length: 50_000 }, (_, index) => line(index)).join(''), 'big.log')
    await page.outCount('50,000')
    for (const side of ['Out', 'In']) {
      await page.tab(side).click()
      await page.locator(`.${side.toLowerCase()} .line.starts`).first().waitFor()
      await page.getByRole('region', { name: /^Events/ }).press('End')
      await page.locator('.part', { hasText: 'x 50000' }).waitFor()
      expect(await page.locator('.line').count()).toBeLessThan(50)
    }
  })

  test('each point captures what passes there', async () => {
    await using page = await openWorkbench(browser, collector)
    for (const [where, texts] of [
      ['after the breaker of source in', ['noise', 'hello']],
      ['after pipeline quiet', ['masked']],
      ['where they are dropped', ['noise']],
      ['at destination out', ['plain']],
    ]) {
      await page.button('Capture…').click()
      await page.choose('Where', where)
      await page.box('At most').fill(`${texts.length}`)
      await page.button('Start').click()
      await page.getByText('Capturing:').waitFor()
      await collector.post(`${RAW}?sourcetype=chat`, 'noise\nhello')
      await collector.post(RAW, 'plain')
      await shows(page.locator('.out .part'), texts)
      const isMasked = where.startsWith('at destination')
      expect(await page.getByText('may hold unmasked data').count()).toBe(isMasked ? 0 : 1)
    }
    await page.button('Previous sample').click()
    await page.tab('Sample').click()
    await page.getByText('quiet/1:drop dropped 1 event').waitFor()
  })

  test('an unmasked capture says so, and is stored only when it is kept', async () => {
    await using page = await openWorkbench(browser, collector)
    await page.open('in')
    await page.button('Capture…').click()
    await page.getByText('Events here may be unmasked').waitFor()
    await page.box('Filter').fill('(')
    await page.button('Start').click()
    await page.getByRole('dialog').locator('.notice.bad').waitFor()
    await page.box('Filter').fill('ssn')
    await page.button('Start').click()
    await page.getByText('Capturing:').waitFor()
    for (const body of ['other', 'ssn=078-05-1120|two']) {
      await collector.post(`${RAW}?sourcetype=pay`, body)
    }
    await page.getByText('Capturing: 1 request').waitFor()
    await page.button('Stop and use').click()
    await shows(page.locator('.out .part'), ['ssn=078-05-1120', 'two'])
    await page.getByText('This capture may hold unmasked data').waitFor()
    const kept = () => JSON.stringify([{ ...sessionStorage }, { ...localStorage }])
    expect(await page.evaluate(kept)).not.toContain('078-05')
    const file = pathOf('.breakwater/samples/payments.json')
    expect(existsSync(file)).toBe(false)

    await page.tab('Sample').click()
    await page.box('Name').fill('payments')
    await page.button('Keep as a sample').click()
    await page.getByText('The collector keeps it').waitFor()
    await page.reload()
    await page.outCount(2)
    const { stdout } = await runCli(['preview', '-c', pathOf('breakwater.json'), '--json', file])
    expect(stdout).toContain('"_raw":"ssn=078-05-1120"')
    await page.button('Delete its file').click()
    await waitFor(() => !existsSync(file))
  })

  test('sources and destinations have forms, no secret comes, and the admin token only looks', async () => {
    await using page = await openWorkbench(browser, collector, { token: ADMIN_TOKEN })
    const answers = []
    const textOf = async (request) => (await request.response()).text()
    // The reload takes with it the bodies of the requests before it.
    page.on('requestfinished', (request) => answers.push(textOf(request).catch(() => '')))
    await page.reload()
    await page.open('out')
    await page
      .box('Token')
      .getByText(/^\(hidden \w+\)$/)
      .waitFor()
    await page.write('Concurrency', '2')
    await page.button('Review').click()
    await page.getByRole('dialog').getByText('sign in with admin.editToken').waitFor()
    expect(await page.button('Apply').isDisabled()).toBe(true)
    await page.keyboard.press('Escape')

    await page.button('Sign out').click()
    await page.getByLabel('Admin token').fill(EDIT_TOKEN)
    await page.keyboard.press('Enter')
    await page.button('Add a source').click()
    await page.button('splunk_hec').click()
    await page.button('Add an auth token').click()
    await page.locator('.problem', { hasText: 'A secret must not be empty' }).waitFor()
    await page.write('Token', 'new-token')
    await page.button('Review and apply').click()
    await page.getByText('The config is valid').waitFor()
    await page.locator('.cm-changedLine', { hasText: '"concurrency": 2' }).waitFor()
    const received = (await Promise.all(answers)).join()
    expect(received).toMatch(/\(hidden \w{8}\)/)
    for (const secret of [
      'SECRETpay',
      'SECRETvar',
      'SECRETfile',
      'sink-token',
      TOKEN,
      ADMIN_TOKEN,
      EDIT_TOKEN,
    ]) {
      expect(received).not.toContain(secret)
    }
  })

  test('a new route goes before the one that takes all, and an unused pipeline says so', async () => {
    await using page = await openWorkbench(browser, collector)
    await page.open('detect')
    await page.button('Add a route to it').click()
    const [names, open] = ['.title b', '.title[aria-expanded=true] b'].map((css) =>
      page.locator(css),
    )
    await shows(names, ['errors', 'chatter', 'payments', 'detect', 'all'])
    await page.card('all').getByText('never reached').waitFor()
    await shows(open, ['detect'])
    await page.write('Filter', 'paid')
    await page.button('Add a route').click()
    await shows(names, ['errors', 'chatter', 'payments', 'detect', 'route', 'all'])
    await shows(open, ['route'])
  })

  test('a test from a capture taken partway does not run the earlier steps again', async () => {
    const pipelines = [
      pipelineOf('second', evalOf({ _raw: "_raw + ' ' + __note" })),
      pipelineOf('first', evalOf({ _raw: "_raw + ' first'", __note: "_raw && 'second'" })),
    ]
    const sources = [hecSource({ pipeline: 'first' })]
    const routes = [{ pipeline: 'second', output: 'out' }]
    await using own = await startAdmin({ admin: editable, sources, pipelines, routes })
    await using page = await openWorkbench(browser, own)
    async function capture(where) {
      await page.button('Capture…').click()
      await page.choose('Where', where)
      await page.box('At most').fill('1')
      await page.button('Start').click()
      await page.getByText('Capturing:').waitFor()
      await own.post(RAW, 'x')
    }
    await capture('before pipeline second')
    await shows(page.locator('.out .part'), ['x first second'])
    await page.button('Make a test').click()
    await page.getByText('Added the test').waitFor()
    const { tests } = JSON.parse(await page.downloaded())
    expect(tests).toMatchObject([{ expect: { second: [{ _raw: 'x first second' }] } }])
    await page.button('Review and apply').click()
    await page.getByText('1 test passed').waitFor()
    await page.keyboard.press('Escape')

    await page.open('out')
    await capture('at destination out')
    await shows(page.locator('.out .part'), ['x first second first second'])
    await page.button('Make a test').click()
    await page.getByText('These events have passed steps already').waitFor()
  })

  test('a failing test stops Apply, and a change on disk is merged, never overwritten', async () => {
    const tests = [{ name: 'tags', text: 'x', expect: { out: [{ team: 'soc' }] } }]
    const routes = [{ id: 'all', pipeline: 'tag', output: 'out' }]
    const config = { admin: editable, pipelines: ['tag.json'], routes, tests }
    await using own = await startAdmin(config, { files: FILES })
    const onDisk = () => readFileSync(join(own.folder.path, 'tag.json'), 'utf8')
    await using page = await openWorkbench(browser, own)
    await page.write('Add 1 value', "'noc'")
    await page.button('Review and apply').click()
    await page.getByText('The test "tags" fails').waitFor()
    expect(await page.button('Apply').isDisabled()).toBe(true)
    await page.keyboard.press('Escape')

    await page.write('Add 1 value', "'s' + 'oc'")
    await page.button('Review and apply').click()
    await page.getByText('1 test passed').waitFor()
    // The file changes while the request is on its way, where no poll can have told the page.
    const theirs = `// From git\n${onDisk()}`
    const overtake = (route) => {
      own.folder.write('tag.json', theirs)
      return route.continue()
    }
    await page.route('**/api/config/apply', overtake, { times: 1 })
    await page.button('Apply').click()
    await page.getByText('both can be kept').waitFor()
    expect(onDisk()).toBe(theirs)
    await page.button('Put my edits on top').click()
    await page.getByText('changes that are not running yet').waitFor()
    await page.button('Apply').click()
    await page.getByText(/^Applied/).waitFor()
    expect(onDisk()).toBe(theirs.replace("'soc'", "'s' + 'oc'"))
    await shows(page.locator('.toolbar .badge'), [])

    await page.write('Add 1 value', "'so' + 'c'")
    const later = theirs.replace("'soc'", '`soc`').replace('"id"', '"description": "Theirs", $&')
    own.folder.write('tag.json', later)
    await page.button('Review and apply').click()
    await shows(page.locator('.clashes pre'), [`"'so' + 'c'"`, '"`soc`"'])
    await page.button('Merge, preferring mine').click()
    await page.button('Apply').click()
    await eventually(onDisk, later.replace('`soc`', "'so' + 'c'"))
  })
})
