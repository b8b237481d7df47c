// A buf plugin that writes docs/reference/api/rpc from the protos and their comments.
import { createEcmaScriptPlugin, runNodeJs } from '@bufbuild/protoplugin';
import { page } from '../markdown';
import { areaPage } from './area-page';
import { Contents } from './contents';
import { indexPage } from './index-page';

runNodeJs(
  createEcmaScriptPlugin({
    name: 'penstock-api-reference',
    version: 'v1',
    generateTs(schema) {
      const contents = new Contents(schema.files);
      const write = (name: string, blocks: string[]) =>
        schema.generateFile(name).print(page('the comments in proto/', blocks));

      write('README.md', indexPage(contents));
      for (const area of contents.areas) write(area.page, areaPage(area, contents));
    },
  }),
);
