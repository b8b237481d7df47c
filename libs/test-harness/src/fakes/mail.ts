import { once } from 'node:events';
import { simpleParser, type ParsedMail } from 'mailparser';
import { SMTPServer } from 'smtp-server';

/** A real SMTP server on loopback, with no TLS. It knows no `nobody@`, and defers `busy@` once. */
export async function startMailServer() {
  const received: (ParsedMail & { recipients: string[] })[] = [];
  const logins: unknown[] = [];
  const deferred = new Set<string>();
  const refusal = (responseCode: number) => Object.assign(new Error('Not now'), { responseCode });

  const smtp = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password }, _, done) {
      logins.push(password);
      done(null, { user: username });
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
    to: (recipient: string) => received.filter(({ recipients }) => recipients.includes(recipient)),
    close: () => new Promise<void>((resolve) => smtp.close(resolve)),
  };
}
