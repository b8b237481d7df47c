import { ConnectError } from '@connectrpc/connect';
import { ApiError, ChannelService, type Channel } from '@penstock/api';
import { hasTerminal } from '../input/confirm';
import { readSecret } from '../input/files';
import { secretPrompts } from '../input/prompts';
import { plain } from '../output/text';
import { client } from '../server';

export interface SignInOptions {
  phone: string;
  apiId: number;
  apiHashFile?: string;
  passwordFile?: string;
  url?: string;
}

/** Signs a Telegram user account in, and asks for each secret that no file gives. */
export async function signInAccount(
  name: string,
  options: SignInOptions,
): Promise<Channel | undefined> {
  const { apiHashFile, passwordFile, ...account } = options;
  const channels = client(ChannelService);
  const prompts = secretPrompts();
  const readOrAsk = (file: string | undefined, what: string) =>
    file && file !== '-' ? readSecret(file) : prompts.ask(what);
  const askPassword = () => readOrAsk(passwordFile, 'two-step password');
  try {
    const apiHash = await readOrAsk(apiHashFile, 'api_hash');
    const { codeSentBy } = await channels.startTelegramSignIn({ name, apiHash, ...account });
    const way = codeSentBy === 'app' ? "to the account's Telegram app" : `by ${codeSentBy}`;
    process.stderr.write(`${plain(`Telegram has sent a login code ${way}.`)}\n`);
    const proof = { name, code: await prompts.ask('login code'), password: '' };
    for (;;) {
      try {
        return (await channels.finishTelegramSignIn(proof)).channel;
      } catch (error) {
        const reason = error instanceof ConnectError ? ApiError.received(error)?.reason : '';
        if (reason === 'PASSWORD_NEEDED') {
          proof.password = await askPassword();
          if (proof.password) continue;
        }
        // Someone at a terminal can correct a slip without waiting for another code.
        const isTyped = reason === 'WRONG_CODE' || (reason === 'WRONG_PASSWORD' && !passwordFile);
        if (!isTyped || !hasTerminal()) throw error;
        process.stderr.write('That is not right.\n');
        if (reason === 'WRONG_CODE') proof.code = await prompts.ask('login code');
        else proof.password = await askPassword();
      }
    }
  } finally {
    prompts.close();
  }
}
