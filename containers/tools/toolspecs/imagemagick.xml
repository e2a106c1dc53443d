<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="imagemagick" version="1" homepage="https://imagemagick.org/" fonds:version="convert -version">
  <license name="Other" otherName="ImageMagick"/>
  <operations>
    <operation name="tiff">
      <description>Converts a raster image to TIFF, without loss.</description>
      <command># Drawings and scripts can make ImageMagick read other files.
        case $(file --brief --mime-type ${input}) in
          image/svg*|[!i]*|inode/*) echo 'This is no raster image.' &gt;&amp;2; exit 1;;
        esac
        convert - -compress ${compression} tiff:.converted.tif &lt; ${input} &amp;&amp; mv .converted.tif ${output}</command>
      <inputs>
        <input name="input" required="true"/>
        <parameter name="compression" required="false">
          <description>How the TIFF is compressed</description>
          <defaultValue>LZW</defaultValue>
          <possibleValue description="not at all">None</possibleValue>
          <possibleValue description="LZW">LZW</possibleValue>
          <possibleValue description="Deflate">Zip</possibleValue>
        </parameter>
      </inputs>
      <outputs>
        <output name="output" required="true"><extension>tif</extension></output>
      </outputs>
    </operation>
  </operations>
</tool>
