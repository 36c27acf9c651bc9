import apache from '../../../rulesets/apache.json' with { type: 'json' }
import cef from '../../../rulesets/cef.json' with { type: 'json' }
import cloudfront from '../../../rulesets/cloudfront.json' with { type: 'json' }
import cloudtrail from '../../../rulesets/cloudtrail.json' with { type: 'json' }
import criblApache from '../../../rulesets/cribl/apache.json' with { type: 'json' }
import criblAws from '../../../rulesets/cribl/aws.json' with { type: 'json' }
import criblBro from '../../../rulesets/cribl/bro.json' with { type: 'json' }
import criblCisco from '../../../rulesets/cribl/cisco.json' with { type: 'json' }
import criblCsv from '../../../rulesets/cribl/csv.json' with { type: 'json' }
import criblDoNotBreak from '../../../rulesets/cribl/do-not-break.json' with { type: 'json' }
import criblNdjson from '../../../rulesets/cribl/ndjson.json' with { type: 'json' }
import criblOffice365 from '../../../rulesets/cribl/office-365.json' with { type: 'json' }
import criblPaloAlto from '../../../rulesets/cribl/palo-alto.json' with { type: 'json' }
import criblSearch from '../../../rulesets/cribl/search.json' with { type: 'json' }
import criblSplunkSearch from '../../../rulesets/cribl/splunk-search.json' with { type: 'json' }
import csv from '../../../rulesets/csv.json' with { type: 'json' }
import dotnet from '../../../rulesets/dotnet.json' with { type: 'json' }
import iis from '../../../rulesets/iis.json' with { type: 'json' }
import java from '../../../rulesets/java.json' with { type: 'json' }
import json from '../../../rulesets/json.json' with { type: 'json' }
import kubernetes from '../../../rulesets/kubernetes.json' with { type: 'json' }
import mysql from '../../../rulesets/mysql.json' with { type: 'json' }
import nginx from '../../../rulesets/nginx.json' with { type: 'json' }
import postgresql from '../../../rulesets/postgresql.json' with { type: 'json' }
import python from '../../../rulesets/python.json' with { type: 'json' }
import syslog from '../../../rulesets/syslog.json' with { type: 'json' }
import vpcFlow from '../../../rulesets/vpc-flow.json' with { type: 'json' }
import windowsClassic from '../../../rulesets/windows-classic.json' with { type: 'json' }
import windowsXml from '../../../rulesets/windows-xml.json' with { type: 'json' }
import zeek from '../../../rulesets/zeek.json' with { type: 'json' }

/** As they stand in `rulesets/`. Each is validated and compiled when a config names it. */
export const shippedRulesets: readonly { id: string; description: string; rules: unknown[] }[] = [
  apache,
  cef,
  cloudfront,
  cloudtrail,
  csv,
  dotnet,
  iis,
  java,
  json,
  kubernetes,
  mysql,
  nginx,
  postgresql,
  python,
  syslog,
  vpcFlow,
  windowsClassic,
  windowsXml,
  zeek,
  criblApache,
  criblAws,
  criblBro,
  criblCisco,
  criblCsv,
  criblDoNotBreak,
  criblNdjson,
  criblOffice365,
  criblPaloAlto,
  criblSearch,
  criblSplunkSearch,
]
