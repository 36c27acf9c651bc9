import type { JetStream } from './jetstream.ts'
import { openLatestOnly, tokenOf } from './stream-setup.ts'

/** Pollers' checkpoints, each the last message of a subject. */
export class SavedCheckpoints {
  readonly #jetStream: JetStream

  constructor(jetStream: JetStream) {
    this.#jetStream = jetStream
  }

  read(name: string): Promise<string | undefined> {
    return this.#at(name, async (stream, subject) => {
      const { streams } = this.#jetStream.manager
      return (await streams.getMessage(stream, { last_by_subj: subject }))?.string()
    })
  }

  async write(name: string, text: string): Promise<void> {
    await this.#at(name, (_, subject) => this.#jetStream.manager.jetstream().publish(subject, text))
  }

  #at<Result>(name: string, use: (stream: string, subject: string) => Promise<Result>) {
    return this.#jetStream.withRetries(async () => {
      const { stream, subject } = await openLatestOnly(this.#jetStream, 'checkpoints', '.*')
      return use(stream, `${subject}.${tokenOf(name)}`)
    })
  }
}
