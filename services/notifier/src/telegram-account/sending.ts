import { hash, randomUUID } from 'node:crypto';
import type { tl } from '@mtcute/node';
import type { Sending } from '../providers/provider';
import { voiceTypeOf } from '../providers/voice';
import { plainText } from '../text/spans';
import type { Connection } from './connection';
import { entitiesOf } from './entities';
import { isAnswer } from './errors';
import { latestMessages, sentId } from './history';
import { peerOf } from './peers';

/** The largest that Telegram takes. */
const FILE_PART_BYTES = 512 * 1024;

type Draft = Pick<tl.messages.RawSendMessageRequest, 'peer' | 'message' | 'entities' | 'randomId'>;

/** The same name gives the same id, by which Telegram knows a repeat and does not deliver it. */
export function randomIdFor({ library }: Connection, name: string): tl.Long {
  const digest = hash('sha256', name, 'buffer');
  return new library.Long(digest.readInt32LE(0), digest.readInt32LE(4));
}

/** Sends or edits one part of a delivery. Gives `CHAT/MESSAGE`, without the latter if it is unknown. */
export async function sendPart(connection: Connection, sending: Sending): Promise<string> {
  const { address, content, partId, ref, file } = sending;
  const peer = await peerOf(connection, address);
  const text = { peer, message: plainText(content.spans), entities: entitiesOf(content.spans) };
  if (ref && (await edit(connection, Number(ref.split('/')[1]), text))) return ref;

  // What cannot be edited is sent anew, once for each change. The text is in the name because it can
  // change after a send whose reply was lost, and Telegram would drop the new text as a repeat.
  const name = `${partId}/${ref ?? ''}/${text.message}`;
  const draft = { ...text, randomId: randomIdFor(connection, name) };
  const sent = file
    ? sendFile(connection, draft, { ...file, isVoice: content.isVoice ?? false })
    : connection.client.call({ _: 'messages.sendMessage', noWebpage: true, ...draft });
  const id = await sent.then(sentId, async (error: unknown) => {
    if (!isAnswer(error, 'RANDOM_ID_DUPLICATE')) throw error;
    // An earlier attempt got through. Its message's id is needed only to edit it later.
    const latest = await latestMessages(connection, peer);
    return latest.find(({ out, message }) => out && message.trim() === text.message.trim())?.id;
  });
  return `${address}/${id ?? ''}`;
}

/** Says false if the message is unknown, or too old for a user account to edit. */
async function edit({ client }: Connection, id: number, text: Omit<Draft, 'randomId'>) {
  if (!id) return false;
  try {
    await client.call({ _: 'messages.editMessage', id, noWebpage: true, ...text });
  } catch (error) {
    if (isAnswer(error, 'MESSAGE_EDIT_TIME_EXPIRED')) return false;
    if (!isAnswer(error, 'MESSAGE_NOT_MODIFIED')) throw error;
  }
  return true;
}

/** A clip goes as a document if Telegram cannot play it, or if the chat takes no voice messages. */
async function sendFile(
  connection: Connection,
  draft: Draft,
  { name, bytes, isVoice }: { name: string; bytes: Buffer; isVoice: boolean },
): Promise<tl.TypeUpdates> {
  const send = async (kind: Omit<tl.RawInputMediaUploadedDocument, '_' | 'file'>) =>
    connection.client.call({
      _: 'messages.sendMedia',
      media: {
        _: 'inputMediaUploadedDocument',
        file: await upload(connection, name, bytes),
        ...kind,
      },
      ...draft,
    });
  const asDocument = () =>
    send({
      forceFile: true,
      mimeType: 'application/octet-stream',
      attributes: [{ _: 'documentAttributeFilename', fileName: name }],
    });
  const mimeType = isVoice && voiceTypeOf(bytes);
  if (!mimeType) return asDocument();
  return send({
    mimeType,
    attributes: [{ _: 'documentAttributeAudio', voice: true, duration: 0 }],
  }).catch((error: unknown) => {
    if (!isAnswer(error, 'VOICE_MESSAGES_FORBIDDEN', 'CHAT_SEND_VOICES_FORBIDDEN')) throw error;
    return asDocument();
  });
}

/** mtcute's own upload would open several more connections, which a file this small does not need. */
async function upload(
  connection: Connection,
  name: string,
  bytes: Buffer,
): Promise<tl.RawInputFile> {
  const id = randomIdFor(connection, randomUUID());
  const parts = Math.ceil(bytes.length / FILE_PART_BYTES);
  for (let part = 0; part < parts; part++) {
    await connection.client.call({
      _: 'upload.saveFilePart',
      fileId: id,
      filePart: part,
      bytes: bytes.subarray(part * FILE_PART_BYTES, (part + 1) * FILE_PART_BYTES),
    });
  }
  return { _: 'inputFile', id, parts, name, md5Checksum: '' };
}
