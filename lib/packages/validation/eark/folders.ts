import type { PackageTree } from '../../tree/tree.js';
import type { Findings } from '../report.js';

export const representationsOf = ({ folders }: PackageTree): string[] =>
  [...folders.keys()].filter((path) => /^representations\/[^/]+$/.test(path));

/** CSIPSTR1 to CSIPSTR13, as far as they can be judged without a METS document. */
export function checkFolders(tree: PackageTree, findings: Findings): void {
  const { files, folders } = tree;
  if (tree.root === undefined)
    findings.error('CSIPSTR1', '.', 'The archive must unpack to one folder, which holds the whole package.');
  if (!files.has('METS.xml')) {
    const alike = [...files.keys()].find((path) => /^mets\.xml$/i.test(path));
    const hint = alike ? `The name must be spelt exactly so, not ${alike}.` : 'Nor is it a bag, having no bagit.txt.';
    findings.error('CSIPSTR4', 'METS.xml', `The package has no METS.xml. ${hint}`);
  }
  const wants = (rule: string, path: string) => {
    if (!folders.has(path)) findings.warning(rule, path, 'The package should have this folder, spelt exactly so.');
  };
  wants('CSIPSTR5', 'metadata');
  wants('CSIPSTR9', 'representations');
  const representations = representationsOf(tree);
  if (representations.length === 0)
    for (const rule of ['CSIPSTR10', 'CSIPSTR11'])
      findings.warning(
        rule,
        'representations',
        'There should be a folder here for each representation, with data in it.',
      );
  for (const folder of representations) {
    wants('CSIPSTR11', `${folder}/data`);
    if (!files.has(`${folder}/METS.xml`))
      findings.warning('CSIPSTR12', `${folder}/METS.xml`, 'The representation should have a METS.xml of its own.');
    wants('CSIPSTR13', `${folder}/metadata`);
  }
  findings.ran('structure');
}
