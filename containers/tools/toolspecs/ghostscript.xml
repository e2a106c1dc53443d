<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="ghostscript" version="1" homepage="https://ghostscript.com/" fonds:version="gs --version">
  <license name="Other" otherName="AGPL-3.0-or-later"/>
  <operations>
    <operation name="pdfa">
      <description>Converts PDF or PostScript to PDF/A, at conformance level B, with an sRGB output intent.</description>
      <command>gs -q -dSAFER -dBATCH -dNOPAUSE -dPDFSTOPONERROR -sDEVICE=pdfwrite -dPDFA=${part} -dPDFACompatibilityPolicy=1 \
        -sColorConversionStrategy=RGB -sOutputFile=.converted.pdf --permit-file-read=/usr/share/color/icc/ghostscript/ \
        -c '[/_objdef {icc} /type /stream /OBJ pdfmark [{icc} &lt;&lt; /N 3 &gt;&gt; /PUT pdfmark
          [{icc} { (/usr/share/color/icc/ghostscript/srgb.icc) (r) file } stopped
            { pop pop (%rom%iccprofiles/srgb.icc) (r) file } if /PUT pdfmark
          [/_objdef {intent} /type /dict /OBJ pdfmark
          [{intent} &lt;&lt; /Type /OutputIntent /S /GTS_PDFA1 /DestOutputProfile {icc}
            /OutputConditionIdentifier (sRGB) &gt;&gt; /PUT pdfmark
          [{Catalog} &lt;&lt; /OutputIntents [{intent}] &gt;&gt; /PUT pdfmark' \
        -f ${input} &gt; .messages 2&gt;&amp;1
        status=$?
        cat .messages &gt;&amp;2
        # Of a PDF that it cannot open, Ghostscript makes a blank page, and still ends with 0.
        [ $status = 0 ] &amp;&amp; ! grep -q -e 'No pages will be processed' -e 'requires a password' .messages &amp;&amp; mv .converted.pdf ${output}</command>
      <inputs>
        <input name="input" required="true"/>
        <parameter name="part" required="false">
          <description>The part of the PDF/A standard</description>
          <defaultValue>2</defaultValue>
          <possibleValue description="PDF/A-1b">1</possibleValue>
          <possibleValue description="PDF/A-2b">2</possibleValue>
          <possibleValue description="PDF/A-3b">3</possibleValue>
        </parameter>
      </inputs>
      <outputs>
        <output name="output" required="true"><extension>pdf</extension></output>
      </outputs>
    </operation>
  </operations>
</tool>
