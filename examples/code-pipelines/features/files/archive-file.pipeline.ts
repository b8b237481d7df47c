import { restate, runtime, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';

const { blobs } = runtime();

const urlOf = (folder: string, name: string) =>
  new URL(`/${folder}/${encodeURIComponent(name)}`, process.env.EXAMPLE_URL);

export default restate.service({
  name: 'archive-file',
  handlers: {
    run: withInputSchema.service(z.object({ name: z.string() }), async (ctx, { name }) => {
      const file = await ctx.run('download', async () => {
        const { ok, status, body } = await fetch(urlOf('files', name));
        if (!ok || !body) throw new restate.TerminalError(`The download answered ${status}`);
        return blobs.put(body);
      });
      // If this step is tried again, the file is not downloaded again.
      await ctx.run('upload', async () => {
        // To follow a redirect, fetch would keep a copy of the whole body.
        const request = {
          method: 'PUT',
          body: blobs.stream(file),
          duplex: 'half',
          redirect: 'error',
        } as const;
        const { ok, status } = await fetch(urlOf('archive', name), request);
        if (!ok) throw new Error(`The archive answered ${status}`);
      });
      return file;
    }),
  },
});
