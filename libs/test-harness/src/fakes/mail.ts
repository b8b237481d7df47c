import { once } from 'node:events';
import { simpleParser, type ParsedMail } from 'mailparser';
import { SMTPServer } from 'smtp-server';

interface MailServerOptions {
  /** With a certificate it offers STARTTLS or, if `secure`, speaks TLS from the start. */
  tls?: { key: string; cert: string; secure: boolean };
  /** Whether a password, or a token given by XOAUTH2, is right. */
  accepts?: (login: { method: string; username?: string; secret: string | undefined }) => boolean;
}

/**
 * A real SMTP server on loopback. It knows no `nobody@`, and defers `busy@` once. As Google's relay
 * does, it turns away a client that greets it with no real name.
 */
export async function startMailServer({ tls, accepts = () => true }: MailServerOptions = {}) {
  const received: (ParsedMail & { recipients: string[] })[] = [];
  const logins: unknown[] = [];
  const deferred = new Set<string>();
  /** Tests turn this off for a release that greets with its address. */
  const rules = { needsRealName: true };
  const refusal = (responseCode: number) => Object.assign(new Error('Not now'), { responseCode });

  const smtp = new SMTPServer({
    ...tls,
    authOptional: !tls,
    allowInsecureAuth: !tls,
    authMethods: ['PLAIN', 'LOGIN', 'XOAUTH2'],
    disabledCommands: tls ? [] : ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ method, username, password, accessToken }, _, done) {
      const secret = password ?? accessToken;
      logins.push(secret);
      done(accepts({ method, username, secret }) ? null : refusal(535), { user: username });
    },
    onMailFrom(_, { hostNameAppearsAs: name }, done) {
      done(rules.needsRealName && !/\.[a-z]+$/.test(name) ? refusal(421) : null);
    },
    onRcptTo({ address }, _, done) {
      if (address.startsWith('nobody@')) return done(refusal(550));
      if (!address.startsWith('busy@') || deferred.has(address)) return done();
      deferred.add(address);
      done(refusal(451));
    },
    onData(stream, { envelope }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      simpleParser(stream).then((mail) => {
        received.push({ ...mail, recipients });
        done();
      }, done);
    },
  });
  // A client that is killed resets its connection.
  smtp.on('error', () => {});
  const server = smtp.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  const host = `127.0.0.1:${typeof address === 'object' ? address?.port : ''}`;

  return {
    host,
    logins,
    rules,
    to: (recipient: string) => received.filter(({ recipients }) => recipients.includes(recipient)),
    close: () => new Promise<void>((resolve) => smtp.close(resolve)),
  };
}
