import { restate, type ProposerAnswer, type ProposerBrief } from 'penstock/sdk';

const STEP = 10;
const CEILING = 100;

export default restate.service({
  name: 'tune-minimum',
  handlers: {
    async run(
      _: restate.Context,
      { entity, files: [file], goal, measures = [] }: ProposerBrief,
    ): Promise<ProposerAnswer | null> {
      const meanIn = (wanted: number) =>
        measures.find(({ name, version }) => name === goal?.measure && version === wanted)?.mean;
      const [now, before = -Infinity] = [meanIn(entity.version), meanIn(entity.version - 1)];
      // It goes on only while the last step has helped.
      if (!file || now === undefined || now <= before) return null;

      const graph = JSON.parse(file.content);
      const { conditions } = graph.nodes[0].config;
      conditions.value = Math.min(CEILING, conditions.value + STEP);
      return {
        summary: `Raise the minimum order to ${conditions.value}`,
        hypothesis: `The mean ${goal?.measure} of an order is ${now.toFixed(2)}. The smallest orders may cost more to deliver than they earn.`,
        files: [{ path: file.path, content: JSON.stringify(graph) }],
      };
    },
  },
});
