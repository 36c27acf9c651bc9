const setOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/))

/** Values wherever they stand. */
export const VALUES = setOf(`
  Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec January February March April June July August
  September October November December Mon Tue Wed Thu Fri Sat Sun Monday Tuesday Wednesday Thursday
  Friday Saturday Sunday true false null True False TRUE FALSE NULL nil NaN`)

/** Parts of a value where they follow one. */
export const UNITS = setOf(`
  B K M G kB KB MB GB TB kb mb gb KiB MiB GiB TiB ns us ms s sec secs min mins AM PM Z UTC GMT
  EST EDT CST CDT MST MDT PST PDT CET CEST BST IST JST`)

/** Keys whose value says what kind of event it is, so that it belongs to the template. */
export const KIND_KEYS = setOf(`
  level Level severity eventName eventType event_type EventID EventId eventId event_id EventCode
  operationName Operation`)

/** Keys whose value is a line of its own. */
export const MESSAGE_KEYS = setOf(
  'msg message Message MESSAGE MessageTemplate log _raw event text body @m @mt',
)

/** Words after which a name is expected. */
const NAMING = setOf(`
  user username account login group host hostname name named domain database table queue topic
  interface device module package`)

const PREPOSITIONS = setOf('for from to by as on of in at with via into')

/** What programs say, as against the names that they say it of. Inflected forms are derived. */
const WORDING = setOf(`
  a an the and or not no yes non none is are was were be been has have had do does did done can cannot
  could will would should must may it its this that these those all any some more less too only already
  still again now then than if but when while until before after up down on off in out of to from for
  by as at with without into over under new old first last next previous current other same
  ok good bad valid invalid illegal unknown unable able success successful failure error warn warning
  info debug trace notice fatal critical alert emerg err severe high low min max minimum maximum
  active inactive idle busy ready alive dead empty full free online offline local remote internal
  external inbound outbound input output upper lower left right primary secondary public private
  normal abnormal available unavailable present absent visible hidden early late slow fast total
  tcp udp icmp
  abort accept access acquire add allocate allow apply attach begin bind block boot build call cancel
  change check clean clear close commit complete connect copy create delete deny destroy detach disable
  disconnect drop enable end enter execute exit expire fail fetch find finish flush get grant handle
  head ignore init insert install join kill leave listen load lock login logout logon logoff lose make
  mount move notify open parse patch pause post pull push put query read receive recv refresh refuse
  register reject release reload remove renew reply report request reset resolve response restart
  restore resume retry return run save scan select send set show hide shutdown sleep start startup
  stop store submit suspend sync timeout try unload unlock unmount unregister update upgrade upload
  download use verify wait wake write began broken built found got kept lost made sent shut took written`)

/** Wording too, but for where a name is expected. */
const NOUNS = setOf(`
  address cache channel client code command config count data directory disk event file header
  id index instance job key length limit link list memory message mode network node number packet
  password path peer port process queue rate reason record result server service session size socket
  source destination state status stream system table target task thread time token type user value
  version`)

const INFLECTED = /^[a-z]{2,}(?:ed|ing|tion|sion|ment|ly|able|ible|ful|ness|ity|ive|ize|ure)s?$/

const hasForm = (words: Set<string>, word: string): boolean =>
  words.has(word) || (word.endsWith('s') && words.has(word.slice(0, -1)))

/** Whether a word in lower case is part of what a line says. */
export const isWording = (word: string): boolean => hasForm(WORDING, word) || INFLECTED.test(word)

export const isNoun = (word: string): boolean => hasForm(NOUNS, word)

export const isNaming = (word: string): boolean => NAMING.has(word)

export const isPreposition = (word: string): boolean => PREPOSITIONS.has(word)
