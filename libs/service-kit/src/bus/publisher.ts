import { createInbox, headers as natsHeaders, type Msg, type NatsConnection } from 'nats';

export interface Message {
  /** JetStream drops a repeat of an id that it has just seen. */
  id: string;
  subject: string;
  payload: Uint8Array;
}

/**
 * Publishes to JetStream, and waits for its acknowledgement. What is published together
 * leaves in one write. The client's own `publish` writes once for each message, and
 * builds an error with its stack even when it succeeds.
 */
export class Publisher {
  private readonly inbox = createInbox();
  private readonly awaited = new Map<string, (fault?: unknown) => void>();
  private readonly unsent: { message: Message; reply: string }[] = [];
  private count = 0;

  constructor(private readonly connection: NatsConnection) {
    connection.subscribe(`${this.inbox}.*`, {
      callback: (error, answer) => {
        if (!error) this.awaited.get(answer.subject)?.(faultIn(answer));
      },
    });
  }

  publish(message: Message, timeoutMs: number): Promise<void> {
    const reply = `${this.inbox}.${this.count++}`;
    if (this.unsent.push({ message, reply }) === 1) queueMicrotask(() => this.flush());
    return new Promise((resolve, reject) => {
      const settle = (fault?: unknown) => {
        clearTimeout(timer);
        this.awaited.delete(reply);
        if (fault) reject(fault);
        else resolve();
      };
      const timer = setTimeout(
        () => settle(new Error('No acknowledgement came in time')),
        timeoutMs,
      );
      this.awaited.set(reply, settle);
    });
  }

  private flush(): void {
    for (const { message, reply } of this.unsent.splice(0)) {
      try {
        const headers = natsHeaders();
        headers.set('Nats-Msg-Id', message.id);
        this.connection.publish(message.subject, message.payload, { reply, headers });
      } catch (error) {
        this.awaited.get(reply)?.(error);
      }
    }
  }
}

/** Only an answer with the message's place in the stream is an acknowledgement. */
function faultIn(answer: Msg): Error | undefined {
  if (answer.data.length === 0) return new Error(`No stream took it: ${answer.headers?.status}`);
  const { seq, error } = answer.json<{ seq?: number; error?: { description: string } }>();
  return seq && !error ? undefined : new Error(error?.description ?? 'JetStream refused it');
}
