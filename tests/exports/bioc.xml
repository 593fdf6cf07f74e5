<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source>invented</source><date/><key/>
<document><id>12</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Acme makes tea.</text>
<annotation id="0"><infon key="type">ORG</infon><infon key="MESH">Q2</infon><location offset="0" length="4"/><text>Acme</text></annotation>
</passage>
<passage><infon key="type">abstract</infon><offset>20</offset><text>😀 Ann Lee joined Acme in Zürich.</text>
<annotation id="1"><infon key="type">PER</infon><infon key="MESH">Q1</infon><location offset="25" length="7"/><text>Ann Lee</text></annotation>
<annotation id="2"><infon key="type">ORG</infon><infon key="MESH">Q2</infon><location offset="40" length="4"/><text>Acme</text></annotation>
</passage>
<relation id="R0"><infon key="relation">works_at</infon><infon key="entity1">Q1</infon><infon key="entity2">Q2</infon></relation>
</document>
</collection>
