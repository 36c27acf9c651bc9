import { expect, test } from 'bun:test'
import { encodeText } from '../../src/core/bytes.ts'
import { Event } from '../../src/event/event.ts'
import { parseObject } from '../../src/formats/json/object.ts'
import { Miner } from '../../src/pipeline/functions/patterns/miner.ts'
import { pipeline, sent } from './support.ts'

const mined = (...lines) =>
  pipeline([{ id: 'pattern' }])
    .run(...lines)
    .map((event) => ({ id: event.get('pattern_id'), text: event.get('pattern') }))

test.each([
  [
    'Served /a/b.png to 10.0.0.1 in 12 ms',
    'Served /c to fe80::ab:1 in 1.5 s',
    'Served <*> to <*> in <*>',
  ],
  [
    'Mar  3 10:00:01 web shop[1]: Order placed for ann in basket 7',
    'Apr 14 09:10:11 db2 shop[22]: Order placed for bob in basket 9',
    '<*> shop[<*>]: Order placed for <*> in basket <*>',
  ],
  [
    'a=x b="y z" msg="disk 1 is full"',
    'a= b=w msg="disk 22 is full"',
    'a=<*> b="<*>" msg="disk <*> is full"',
  ],
  [
    '{"level":"info","msg":"paid 5","tags":["a"],"by":"ann"}',
    '{"level":"info","msg":"paid 70","tags":[{"b":"]"},2],"by":"bob"}',
    '{"level":"info","msg":"paid <*>","tags":<*>,"by":"<*>"}',
  ],
  [
    '<E><EventID>1</EventID><U>ann</U></E>',
    '<E><EventID>1</EventID><U>b c</U></E>',
    '<E><EventID>1</EventID><U><*></U></E>',
  ],
  ['Évincé du cache: 1, 2, 3', 'Évincé du cache: 4', 'Évincé du cache: <*>'],
  [
    'Job 1 threw an error\n\tat one',
    'Job 2 threw an error\n\tat two\n\tat three',
    'Job <*> threw an error',
  ],
  ['Aborted: user=<ann> tries=1', 'Aborted: user=<> tries=2', 'Aborted: user=<<*>> tries=<*>'],
  ['Greeted Ann@Example.org', 'Greeted MAIL.Example.COM', 'Greeted <*>'],
  ['status unpacked libc6:amd64', 'status unpacked python3:all', 'status unpacked <*>'],
  [
    'New mail came from host a.org port 1',
    'New mail came from host unknown port 2',
    'New mail came from host <*> port <*>',
  ],
  [
    'No mail from H=(new) (User) yet',
    'No mail from H=(a.org) (Server) yet',
    'No mail from H=(<*>) (<*>) yet',
  ],
  [String.raw`Copied C:\My Old Files\a.txt fine`, String.raw`Copied D:\b fine`, 'Copied <*> fine'],
  ["Made 'Ann's file' now", "Made 'Bob's list' now", "Made '<*>' now"],
  ['Loaded Mixer.dll', 'Loaded Audio.exe', 'Loaded <*>'],
  ["Bad path u'My Notes' id=b'a b'", "Bad path u'x' id=b'c'", "Bad path u'<*>' id=b'<*>'"],
  ['Task <a.Login object at 0x10ab4f> done', 'Task <Mail: 0x77ab4f> done', 'Task <*> done'],
  [
    'Saved id=1, name=my old notes, n=2',
    'Saved id=2, name=a, n=3',
    'Saved id=<*>, name=<*>, n=<*>',
  ],
  ['Got Change(Way.UPLOAD, n=1)', 'Got Change(Way.DOWNLOAD, n=2)', 'Got Change(<*>, n=<*>)'],
  ['Moved shard 1', 'Moved shard 1 shard 2 shard 3', 'Moved shard <*>'],
  ['"Lease renewed" by="ann"', '"Lease renewed" by="bob"', '"Lease renewed" by="<*>"'],
  ['"My old notes" was saved', '"Plans" was saved', '"<*>" was saved'],
  ['Load is cpu0=5', 'Load is cpu1=7 cpu2=9', 'Load is cpu<*>'],
  ['Votes are ab12f=1', 'Votes are xyz9071=2', 'Votes are <*>'],
  ['Acked 98 to 9f', 'Acked a to fe', 'Acked <*> to <*>'],
  ['Mail was sent to <ann>', 'Mail was sent to <bob>', 'Mail was sent to <<*>>'],
  ['Route via eth0 was added', 'Route via default was added', 'Route via <*> was added'],
  ['Link state Idle -> Online', 'Link state Online -> Failed', 'Link state <*> -> <*>'],
  ['Call entered CS_NEW', 'Call entered CS_HANGUP', 'Call entered <*>'],
])('one template: %j', (first, second, text) => {
  const [one, other, again] = mined(first, second, first)
  expect(other).toEqual({ id: one.id, text })
  expect(again).toEqual(other)
})

test.each([
  ['netmon 1 said mcast_ip is 10.0.0.1', 'netmon 2 said my_ip is 10.0.0.2'],
  ['in the app ui::Input::Sync() of this', 'in the app ui::Input::Mute() of this'],
  ['MID 1 SPF: cannot sign, no profile', 'MID 2 DKIM: cannot sign, no profile'],
  ['The link to switch 4 of rack 2 is up', 'The link to switch 4 of rack 2 is down'],
  ['Transfer 7 of the nightly batch was approved', 'Transfer 7 of the nightly batch was declined'],
  ['{"eventName":"GetObject","a":1,"b":2,"c":3}', '{"eventName":"PutObject","a":1,"b":2,"c":3}'],
  ['{"log":"{\\"msg\\":\\"cache hit\\"}\\n"}', '{"log":"{\\"msg\\":\\"disk full\\"}\\n"}'],
  ['<E><EventID>1</EventID></E>', '<E><EventID>3</EventID></E>'],
  ['1.2.3.4 - - "GET /a HTTP/1.1" 200', '1.2.3.4 - - "POST /a HTTP/1.1" 200'],
  ['"Lease renewed" node="a"', '"Disk is full" node="a"'],
  ['["lease renewed"] [node=1]', '["disk is full"] [node=1]'],
  ['["lease renewed"]', '["disk is full"]'],
  ['Hook was called', 'Hook was called arg0=1 arg1=2'],
  ['Worker 7 stopped', 'Worker not stopped'],
  ['Build step copy: /a/b', 'Build step copy: exit(0)'],
  ['Built a new inbound TCP connection 1', 'Built a new inbound UDP connection 2'],
  ['Host RAM: 12 GiB', 'Host Swap: 2 GiB'],
])('two templates: %j and %j', (first, second) => {
  const [one, other] = mined(first, second)
  expect(one.id).not.toBe(other.id)
})

test('where names have varied, an ordinary word is a name too, but two words are not', () => {
  const lines = ['ann', 'bob', 'public', 'invalid user'].map((name) => `Mail was sent to ${name}.`)
  expect(new Set(mined(...lines.slice(0, 3)).map(({ id }) => id)).size).toBe(1)
  expect(mined(...lines)[3].text).toBe(lines[3])
})

test('a field may come and go after a quoted message, but not after a plain one', () => {
  const groups = (message) =>
    new Set(mined(`${message} node=1`, `${message} trace=7 node=2`).map(({ id }) => id)).size
  expect(groups('"Lease was renewed"')).toBe(1)
  expect(groups('Lease was renewed')).toBe(2)
})

test('an id depends on the words of the first line alone, so restarts and workers agree on it', () => {
  expect(mined('other', 'Took 5 ms')[1].id).toBe(mined('Took 71 ms')[0].id)
})

test('a JSON event is sent as it came, with the pattern beside it; another field may be read', () => {
  const json = '{"n":1.10,"pattern":"own","said":"took 3"}'
  const { run, counted } = pipeline([{ id: 'pattern', conf: { field: 'said' } }])
  const [event, empty] = run(Event.fromJson(parseObject(encodeText(json))), 'no such field')
  expect(sent(event)).toContain(json)
  expect(event.get('pattern')).toBe('took <*>')
  expect(empty.get('pattern_id')).toBeUndefined()
  expect(counted('no text to find a pattern in')).toBe(1)
})

test('endless new lines fill no more than a bound, and a template in use outlasts them', () => {
  const miner = new Miner()
  const letters = (serial) => serial.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])
  const kept = miner.add('Mail sent to the user ann at 5')
  for (let line = 0; line < 5000; line++) {
    miner.add(Array.from({ length: 50 }, (_, at) => `X${letters(line * 50 + at)}`).join(' '))
    if (line % 100 === 0)
      expect(miner.add(`Mail sent to the user x${letters(line)} at 6`)).toBe(kept)
  }
  expect(miner.size).toBeLessThan(2100)
})
