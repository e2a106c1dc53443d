<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="tesseract" version="1" homepage="https://tesseract-ocr.github.io/" fonds:version="tesseract --version">
  <license name="Other" otherName="Apache-2.0"/>
  <operations>
    <operation name="ocr">
      <description>Recognises the text in an image.</description>
      <command># Tesseract takes a file that is no image for a list of other files to read.
        case $(file --brief --mime-type ${input}) in
          image/png|image/jpeg|image/tiff|image/gif|image/bmp|image/webp|image/jp2|image/x-portable-*) ;;
          *) echo 'This is no image that Tesseract reads.' &gt;&amp;2; exit 1;;
        esac
        OMP_THREAD_LIMIT=1 tesseract ${input} stdout -l ${language}</command>
      <inputs>
        <input name="input" required="true"/>
        <parameter name="language" required="false">
          <description>An installed language, or several as eng+deu</description>
          <defaultValue>eng</defaultValue>
        </parameter>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
