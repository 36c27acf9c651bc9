import * as v from 'valibot'
import { id, listById } from '../../core/schema/common.ts'
import { byId, findById } from '../../core/schema/nearest.ts'
import { described, option } from '../../core/schema/section.ts'
import type { Fields } from '../../core/values.ts'
import { Arrival, type MetadataValues, NO_ORIGIN, type Origin } from '../../event/metadata.ts'
import { schemaSchema, varSchema } from '../../expressions/index.ts'
import { rulesetSchema } from '../breakers/index.ts'
import { assignmentSchema } from '../functions/support/assignments.ts'
import { lookupSchema } from '../lookups/index.ts'
import { type OutputConfig, packSchema, pipelineSchema, routeSchema } from '../routing/schema.ts'
import { indexSchema, streamList } from '../streams/schema.ts'

export const addedFields = option(v.array(assignmentSchema), 'Fields to add to each event.', [])

/** What a source says about the way of its events. */
export const intakeEntries = {
  id: described(id, 'Names the source.'),
  breakerRulesets: option(v.array(id), 'Rulesets that break raw bodies, tried in order.', []),
  metadata: addedFields,
  pipeline: option(id, 'The pre-processing pipeline.'),
}

export type IntakeConfig = v.InferOutput<v.ObjectSchema<typeof intakeEntries, undefined>> & {
  type: string
  detectJson?: boolean
  source?: string
  sourcetype?: string
  index?: string
  authTokens: (MetadataValues & {
    id: string
    attributes: Fields
    metadata: v.InferOutput<typeof addedFields>
  })[]
}

export const engineEntries = {
  timezone: option(v.string(), 'The IANA zone of times that name none.', 'UTC'),
  rulesets: listById(rulesetSchema, 'Event breaker rulesets.'),
  lookups: listById(lookupSchema, 'CSV tables.'),
  vars: listById(varSchema, 'Values that expressions read as `C.vars`.'),
  schemas: listById(schemaSchema, 'JSON Schemas for `C.Schema`.'),
  pipelines: listById(pipelineSchema, 'Lists of functions.'),
  packs: listById(
    packSchema,
    'Routes with pipelines and variables of their own, used as one pipeline.',
  ),
  routes: listById(routeSchema, 'Tried in order.'),
  streams: option(streamList, 'Each gets every event that reaches the routes.', []),
  index: option(indexSchema, 'The index that `index` streams fill.', {}),
  defaultOutput: option(id, 'Takes the events that no final route or router rule consumes.'),
}

export type EngineConfig = v.InferOutput<v.ObjectSchema<typeof engineEntries, undefined>> & {
  sources: IntakeConfig[]
  destinations: OutputConfig[]
}

/** Where an event came by, for a source and one of its tokens. */
export function originOf(source: IntakeConfig, token?: IntakeConfig['authTokens'][number]): Origin {
  return {
    sourceId: source.id,
    inputId: `${source.type}:${source.id}`,
    receiver: source.type.replace('splunk_', 'splunk.'),
    tokenId: token?.id,
    attributes: token?.attributes ?? {},
  }
}

/** The given metadata of a sample, and for the rest its source's defaults. */
const metadataOf = (source?: IntakeConfig, given: MetadataValues = {}): MetadataValues => ({
  host: given.host,
  source: given.source ?? source?.source,
  sourcetype: given.sourcetype ?? source?.sourcetype,
  index: given.index ?? source?.index,
})

/** Who sends a sample. By default, the config's first source and that source's first token. */
export interface SampleSender {
  sourceId?: string
  tokenId?: string
  /** As in a request's query string. */
  metadata?: MetadataValues
  /** The sender's address, which is the host of events that nothing gives one. */
  peer?: string
}

/** A sample arrives as a request does: what it leaves open comes from its token, then its source. */
export function sampleArrival(
  config: Pick<EngineConfig, 'sources'>,
  sender: SampleSender,
): Arrival {
  const chosen = <Entry extends { id: string }>(
    all: Entry[],
    id: string | undefined,
    noun: string,
  ) => (id ? findById(byId(all), id, noun) : all.at(0))
  const source = chosen(config.sources, sender.sourceId, 'source')
  const token = chosen(source?.authTokens ?? [], sender.tokenId, 'token')
  const given = sender.metadata ?? {}
  const metadata = metadataOf(source, {
    host: given.host || token?.host,
    source: given.source || token?.source,
    sourcetype: given.sourcetype || token?.sourcetype,
    index: given.index || token?.index,
  })
  const origin = source ? originOf(source, token) : NO_ORIGIN
  return new Arrival({ origin, metadata, peer: () => sender.peer })
}
