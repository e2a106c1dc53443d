<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="clamav" version="1" homepage="https://www.clamav.net/" fonds:version="clamscan --version">
  <license name="Other" otherName="GPL-2.0-only"/>
  <operations>
    <operation name="scan" fonds:batch="list">
      <description>Scans for viruses. Exit code 1 means that one was found, and 2 that the scan failed.</description>
      <command>clamscan --no-summary --max-filesize=2000M --max-scansize=2000M ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
