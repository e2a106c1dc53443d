<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="ffprobe" version="1" homepage="https://ffmpeg.org/" fonds:version="ffprobe -version">
  <license name="Other" otherName="LGPL-2.1-or-later"/>
  <operations>
    <operation name="probe">
      <description>Gives the format and streams of audio or video as JSON.</description>
      <command># Playlists and other formats that name further files are left out, so that only the input is read.
        ffprobe -loglevel error -protocol_whitelist file -print_format json -show_format -show_streams \
          -format_whitelist aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,dv,eac3,flac,flv,gif,h264,hevc,m4v,matroska,mov,mp3,mpeg,mpegts,mpegvideo,mxf,ogg,rm,swf,w64,wav,wv \
          ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
