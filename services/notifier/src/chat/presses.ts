/** What pressing one of a request's buttons means. */
export interface Press {
  id: string;
  button: number;
  /** The index of the vote whose data the card showed, and which the press agrees to. */
  agreesWith?: number | undefined;
}

/** What an answer's button sends back. At 53 bytes or fewer, it fits Telegram's 64. */
export function pressData({ id, button, agreesWith }: Press): string {
  return `answer:${id}:${button}${agreesWith === undefined ? '' : `:${agreesWith}`}`;
}

export function pressIn(data: string | undefined): Press | undefined {
  const [, id, button, vote] =
    /^answer:([\da-f-]{36}):(\d{1,2})(?::(\d{1,6}))?$/.exec(data ?? '') ?? [];
  if (!id) return undefined;
  return { id, button: Number(button), agreesWith: vote ? Number(vote) : undefined };
}
