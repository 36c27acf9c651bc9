import * as v from 'valibot'
import { positiveInteger, secret } from '../../core/schema/common.ts'
import { schedule } from '../../core/schema/schedule.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { clientOptions, name, url } from '../../destinations/options.ts'
import { bucketOptions } from '../../destinations/s3/bucket.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import { defaultOf, encoding } from '../schema.ts'

const upTo = (most: number) => v.pipe(positiveInteger, v.maxValue(most))

export const s3Schema = section(
  {
    type: described(v.literal('s3'), 'Objects in S3, found by SQS notifications or by listing.'),
    ...intakeEntries,
    queueName: option(name, 'The name, URL or ARN of the SQS queue that announces new objects.'),
    ...bucketOptions,
    bucket: option(bucketOptions.bucket, 'In place of a queue, the bucket to list.'),
    prefix: option(v.string(), 'Lists only the keys that start with this.', ''),
    schedule: option(
      section({ cronSchedule: option(schedule, 'A cron pattern, in UTC.', '* * * * *') }),
      'When to list, besides at the start.',
      {},
    ),
    fileFilter: option(v.string(), "A regex that an object's key must match."),
    numReceivers: option(
      upTo(100),
      'How many objects, or batches of messages, to read at once.',
      4,
    ),
    maxMessages: option(upTo(10), 'How many messages a receiver takes at once.', 1),
    visibilityTimeout: option(
      upTo(43_200),
      'Seconds until a message that failed comes again. It is extended during a read.',
      600,
    ),
    pollTimeout: option(upTo(20), 'Seconds that one request waits for a message.', 20),
    skipOnError: option(
      v.boolean(),
      'Deletes a message that is not a notification, or whose object is missing or damaged.',
      false,
    ),
    awsAccountId: option(name, "The account of a named queue, if it is not the caller's."),
    enableAssumeRole: option(v.boolean(), 'Whether `assumeRoleArn` applies to S3.', true),
    enableSQSAssumeRole: option(v.boolean(), 'Whether `assumeRoleArn` applies to SQS.', false),
    endpoint: option(url, "Cribl's name for `url`."),
    awsApiKey: option(secret, "Cribl's name for `accessKeyId`."),
    awsSecretKey: option(secret, "Cribl's name for `secretAccessKey`."),
    source: option(v.string(), 'The source of its events. By default, `s3://BUCKET/KEY`.'),
    sourcetype: defaultOf('sourcetype'),
    index: defaultOf('index'),
    encoding,
    ...clientOptions,
  },
  ['awsAuthenticationMethod', 'signatureVersion', 'reuseConnections', 'staleChannelFlushMs'],
)

export type S3Config = v.InferOutput<typeof s3Schema>
