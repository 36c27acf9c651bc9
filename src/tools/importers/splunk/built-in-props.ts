// Add-ons extend sourcetypes that Splunk ships.

const SYSLOG = `
SHOULD_LINEMERGE = false
TIME_FORMAT = %b %d %H:%M:%S
MAX_TIMESTAMP_LOOKAHEAD = 32
REPORT-syslog = syslog-extractions`

const ACCESS_LOG = String.raw`
SHOULD_LINEMERGE = false
TIME_PREFIX = \[
REPORT-access = access-extractions`

const WINDOWS_EVENT = `
SHOULD_LINEMERGE = false
REPORT-MESSAGE = wel-message, wel-eq-kv, wel-col-kv`

const endedBy = (input: string) => String.raw`
SHOULD_LINEMERGE = false
LINE_BREAKER = ([\r\n]+---splunk-${input}-end-of-event---[\r\n]*)`

/** One of these applies only if the add-on names its sourcetype, or the start of its source. */
export const BUILT_IN_PROPS = String.raw`
[source::WinEventLog...]${WINDOWS_EVENT}
LINE_BREAKER = ([\r\n]+)(?=\d\d/\d\d/\d+ [\d:.]{8,} [AaPp][Mm]|<Event[ >])
KV_MODE = none
[source::WMI...]${WINDOWS_EVENT}
TRANSFORMS-FIELDS = wmi-host, wmi-override-host
[wmi]${endedBy('wmi')}
[ActiveDirectory]${endedBy('admon')}
EXTRACT-GUID = (?i)guid\s*=\s*(?<guid_lookup>[-\w]+)
EXTRACT-SID = objectSid\s*=\s*(?<sid_lookup>\S+)
REPORT-MESSAGE = ad-kv
[source::PerfmonMk...]
EXTRACT-collection,category,object = ${['collection', 'category', 'object'].map((name) => `^${name}="?(?<${name}>[^"\\n]+)"?`).join('\\s+')}
KV_MODE = multi_PerfmonMk
[cisco:asa]
SHOULD_LINEMERGE = false
[syslog]${SYSLOG}
TRANSFORMS = syslog-host
[linux_messages_syslog]${SYSLOG}
TRANSFORMS = syslog-host
[cisco_syslog]${SYSLOG}
TRANSFORMS = syslog-host
[postfix_syslog]${SYSLOG}
TRANSFORMS-host = syslog-host
[linux_secure]
SHOULD_LINEMERGE = false
REPORT-syslog = syslog-extractions
[access_common]${ACCESS_LOG}
[access_combined]${ACCESS_LOG}
[access_combined_wcookie]${ACCESS_LOG}
[iis]
INDEXED_EXTRACTIONS = w3c
[csv]
INDEXED_EXTRACTIONS = csv
KV_MODE = none
[_json]
INDEXED_EXTRACTIONS = json
KV_MODE = none
`
