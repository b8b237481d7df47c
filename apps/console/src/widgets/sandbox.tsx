import { useComputedColorScheme } from '@mantine/core';
import { specOf, type WidgetPart } from '@penstock/api';
import { parsePlain } from '@penstock/json';
import { useEffect, useRef, useState, type SyntheticEvent } from 'react';
import { faultsOf, messageOf } from '../data/errors';
import { partText, type Showing, type Submit } from './showing';

const LOWEST = 60;
const HIGHEST = 4000;

function messageFor({ kind, name, contentType: type, content }: WidgetPart) {
  if (kind === 'media') return { kind, name, value: new Blob([content.slice()], { type }) };
  return { kind, value: parsePlain(new TextDecoder().decode(content)) };
}

/**
 * Someone else's page, in a frame with no origin. It is given its own parts and nothing else, and
 * all that it can ask for is a submit and a height.
 */
export function Sandbox({ showing, submit }: { showing: Showing; submit: Submit }) {
  const { title, schemaJson } = specOf(showing.request);
  const colorScheme = useComputedColorScheme(undefined, { getInitialValueInEffect: false });
  const [port, setPort] = useState<MessagePort>();
  const [height, setHeight] = useState(LOWEST);
  const hasLoaded = useRef(false);
  const sentUpTo = useRef(0);
  // The page's listener is added once, and a person's right to answer can change after that.
  const ownRefusal = useRef('');
  useEffect(() => {
    ownRefusal.current = showing.request.refusal;
  }, [showing]);

  function load({ currentTarget }: SyntheticEvent<HTMLIFrameElement>): void {
    // Whatever loads later is the page's own doing.
    if (hasLoaded.current) return;
    hasLoaded.current = true;
    const { port1: ours, port2: theirs } = new MessageChannel();
    const post = ours.postMessage.bind(ours);
    const answer = (number: unknown, refusal?: object) =>
      post({ kind: 'receipt', submit: number, refusal });
    ours.addEventListener('message', ({ data }) => {
      if (Number.isFinite(data?.height)) {
        setHeight(Math.min(Math.max(data.height, LOWEST), HIGHEST));
      }
      if (typeof data?.dataJson !== 'string') return;
      if (ownRefusal.current) {
        answer(data.submit, { message: ownRefusal.current, violations: [] });
        return;
      }
      submit(data.dataJson).then(
        () => answer(data.submit),
        (error: unknown) =>
          answer(data.submit, { message: messageOf(error), violations: faultsOf(error) }),
      );
    });
    ours.start();
    const page = {
      html: partText(showing, 'page'),
      input: parsePlain(partText(showing, 'input') ?? 'null'),
      schema: parsePlain(schemaJson || 'null'),
      canSubmit: !showing.request.refusal,
      colorScheme,
    };
    // The frame has no origin, so the only target that matches it is '*'.
    currentTarget.contentWindow?.postMessage(page, '*', [theirs]);
    setPort(ours);
  }

  useEffect(() => {
    if (!port) return;
    for (const part of showing.parts) {
      const isPushed = part.kind !== 'page' && part.kind !== 'input';
      if (isPushed && part.revision > sentUpTo.current) port.postMessage(messageFor(part));
    }
    sentUpTo.current = showing.revision;
  }, [port, showing]);

  useEffect(
    () => port?.postMessage({ kind: 'colorScheme', value: colorScheme }),
    [port, colorScheme],
  );

  return (
    <iframe
      className="widget"
      title={title}
      src="/console/frame"
      sandbox="allow-scripts allow-forms"
      referrerPolicy="no-referrer"
      height={height}
      onLoad={load}
    />
  );
}
