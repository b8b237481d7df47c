import { isSameData, proposedData, specOf, type Request, type Vote } from '@penstock/api';
import { parseJson, parseOwnJson, type Json } from '@penstock/json';
import { useMemo, useState } from 'react';
import type { Schema } from '../forms/schema';
import { asShown, startOf } from '../forms/shown';

const ANY_DATA: Schema = { title: 'Data' };

export type AnswerData = ReturnType<typeof useAnswerData>;

/**
 * The data in a request's form. Under a quorum it starts from the first vote that gave any. A vote
 * that comes later changes nothing until the person adopts it, so nobody sends what they did not see.
 */
export function useAnswerData(request: Request) {
  const spec = specOf(request);
  // A page gathers its request's data, and the other buttons need none.
  const schemaJson = spec.widget ? '' : spec.schemaJson;
  const own = useMemo(
    () => (schemaJson ? parseOwnJson<Schema>(schemaJson) : undefined),
    [schemaJson],
  );
  const proposals = proposedData(request).map(dataOf);
  const [value, setValue] = useState(() => proposals[0] ?? (own && startOf(own)));
  const [hasAdopted, setHasAdopted] = useState(proposals.length > 0);
  const schema = own ?? (hasAdopted ? ANY_DATA : undefined);

  const shown = schema && asShown(schema, value);
  const isShown = (data: Json) => schema !== undefined && isSameData(asShown(schema, data), shown);
  return {
    schema,
    value,
    setValue,
    /** A form that looks like an earlier vote sends just that vote's data, and so counts with it. */
    toSend: proposals.find(isShown) ?? shown,
    shows: (vote: Vote) => isShown(dataOf(vote)),
    adopt(vote: Vote) {
      setValue(dataOf(vote));
      setHasAdopted(true);
    },
  };
}

const dataOf = ({ dataJson }: Vote) => parseJson(dataJson || 'null');
