/** What an answer's button sends back. At 46 bytes or fewer, it fits Telegram's 64. */
export function pressData(requestId: string, button: number): string {
  return `answer:${requestId}:${button}`;
}

export function pressIn(data: string | undefined): { id: string; button: number } | undefined {
  const [, id, button] = /^answer:([\da-f-]{36}):(\d{1,2})$/.exec(data ?? '') ?? [];
  return id ? { id, button: Number(button) } : undefined;
}
