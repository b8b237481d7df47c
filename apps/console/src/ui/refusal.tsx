import { Code, ConnectError } from '@connectrpc/connect';
import { Alert } from '@mantine/core';
import { ApiError } from '@penstock/api';
import { useCallback, useState } from 'react';
import { faultsOf, messageOf } from '../data/errors';
import { hasCode } from '../data/transport';

/** Passes on the result of sending an answer, and notes a refusal. */
export type Watch = <Result>(sending: Promise<Result>) => Promise<Result>;

const isOfFields = (error: unknown) => hasCode(error, Code.InvalidArgument);

/**
 * Keeps the refusal of an answer until it is dismissed or an answer goes through. Call it in a
 * component that outlives the form, which goes away as soon as its request is seen to have closed.
 */
export function useRefusal() {
  const [refusal, setRefusal] = useState<ConnectError>();
  const watch: Watch = useCallback(async (sending) => {
    try {
      const result = await sending;
      setRefusal(undefined);
      return result;
    } catch (error) {
      if (!isOfFields(error)) setRefusal(ConnectError.from(error));
      throw error;
    }
  }, []);
  const alert = refusal && (
    <Alert
      className="refusal prose"
      color="red"
      withCloseButton
      closeButtonLabel="Dismiss"
      onClose={() => setRefusal(undefined)}
    >
      {/* Without a reply from Penstock, the answer may have been stored all the same. */}
      {ApiError.received(refusal) && <b>Not recorded. </b>}
      {messageOf(refusal)}
    </Alert>
  );
  return { watch, alert, isTooLate: hasCode(refusal, Code.FailedPrecondition) };
}

/** The faults that a form shows on its fields. Any other refusal is shown by `useRefusal`. */
export function fieldFaultsOf(error: unknown) {
  return isOfFields(error) ? faultsOf(error) : [];
}
