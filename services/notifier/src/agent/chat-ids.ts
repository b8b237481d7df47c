// A chat's messages arrive under the provider's own ids, so a binding must be stored under those.

/** Such as `tg:chat:-100123`, `telegram:BOT/-100123`, `slack:C123` or `slack:C123:thread:1.2`. */
const QUALIFIED_CHAT =
  /^(?:tg|telegram|slack):(?:(?:chat|channel|user):)?(?:([^/:]+)\/)?([^/:]+)(?::(?:(?:thread|topic):)?([\d.]+))?$/;

const THREAD_PREFIX = /^(?:tg|telegram|slack):(?:(?:thread|topic):)?/;
const BOT_PREFIX = /^(?:tg|telegram|slack):bot:/;

/** A Slack timestamp has six decimals, and as a JSON number it has lost the zeros among the last. */
const SHORTENED_TIMESTAMP = /^\d{10}\.\d{1,5}$/;

interface Place {
  chat: string;
  thread: string;
  bot: string;
}

/** The ids in a binding, without the prefixes that name their provider. */
export function bareIds(given: Place): Place {
  const [, bot = '', chat = given.chat, inChat = ''] = QUALIFIED_CHAT.exec(given.chat) ?? [];
  const thread = given.thread.replace(THREAD_PREFIX, '') || inChat;
  return {
    chat,
    thread: SHORTENED_TIMESTAMP.test(thread) ? thread.padEnd(17, '0') : thread,
    bot: given.bot.replace(BOT_PREFIX, '') || bot,
  };
}

/** The member that no message could match, and what to give instead. */
export function unmatchable({ chat, thread }: Place): [field: string, message: string] | undefined {
  if (/^[#@]|[:/\s]/.test(chat)) {
    return ['chat', `"${chat}" is not the id of a chat. Give one such as -100123 or C0123456789.`];
  }
  if (/^D[A-Z\d]{8,}$/.test(chat)) {
    return ['chat', "For Slack's direct messages, give the user's id, such as U0123456789."];
  }
  if (!/^[\d.]*$/.test(thread)) {
    return ['thread', `"${thread}" is neither a Telegram topic's id nor a Slack timestamp.`];
  }
  return undefined;
}
