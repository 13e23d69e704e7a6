<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<?mso-application progid="Word.Document"?>
<pkg:package xmlns:pkg="http://schemas.microsoft.com/office/2006/xmlPackage">
<pkg:part pkg:name="/_rels/.rels" pkg:contentType="application/vnd.openxmlformats-package.relationships+xml"><pkg:xmlData>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>
</Relationships>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/_rels/document.xml.rels" pkg:contentType="application/vnd.openxmlformats-package.relationships+xml"><pkg:xmlData>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles" Target="styles.xml"/>
<Relationship Id="rId2" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/numbering" Target="numbering.xml"/>
<Relationship Id="rId3" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/settings" Target="settings.xml"/>
<Relationship Id="rId4" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/header" Target="header1.xml"/>
<Relationship Id="rId5" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/footer" Target="footer1.xml"/>
<Relationship Id="rId6" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/fontTable" Target="fontTable.xml"/>
<Relationship Id="rId7" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/theme" Target="theme/theme1.xml"/>
</Relationships>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/document.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"><pkg:xmlData>
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><w:body>
<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>{{ document.title }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Subtitle"/></w:pPr><w:r><w:t>{{ protocol.title }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set fill = dict([('PASS', 'E6F2E6'), ('FAIL', 'FADBD8'), ('NOT APPLICABLE', 'F2F4F7')]) %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set matrices = tests|selectattr('expected')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set listed = results|rejectattr('test', 'in', matrices|map(attribute='id')|list)|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set unsuccessful = run.earlier|reject('eq', 'PASS')|list %}</w:t></w:r></w:p>
<w:p><w:r><w:t>This report records one formal run of protocol {{ protocol.id }}, which tests whether {{ system.name }} {{ 'is installed as specified' if protocol.kind == 'IQ' else 'computes correctly' if protocol.kind == 'OQ' else 'performs as required on its workload' }}.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="9640"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Outcome"/></w:pPr><w:r><w:t>{% cellbg fill.get(run.verdict, 'FFF3D1') %}Outcome: {{ run.verdict }}{{ ', with known limitations' if run.count.accepted and run.verdict == 'PASS' else '' }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for said in run.outputs %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="OutcomeText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t xml:space="preserve">{{ said }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="OutcomeText"/></w:pPr><w:r><w:t>{{ run.count.total|counted('result') }}: {{ run.count.passed|number }} passed, {{ run.count.failed|number }} failed, {{ run.count.inconclusive|number }} inconclusive{% if run.count.accepted %}, {{ run.count.accepted|counted('accepted as a known limitation', 'accepted as known limitations') }}{% endif %}.{% if run.count.not_applicable %} {{ run.count.not_applicable|counted('further case') }} did not apply.{% endif %}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Document</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ document.number ~ ', ' if document.number else '' }}{{ document.id }}, version {{ document.version }}, {{ document.time }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ protocol.id }}, version {{ run.approval.version }}, approved {{ run.approval.time }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Target</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.target }}, on host {{ run.node }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Devices</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.devices|join(', ')|truncate(200) }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Run</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.label }}, by {{ run.executor }}, {{ run.started }} to {{ run.ended }}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Open points</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for point in points %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ point }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if not results %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Nothing was tested,</w:t></w:r><w:r><w:t xml:space="preserve"> so the run cannot pass.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.count.failed %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ run.count.failed|counted('case') }} failed:</w:t></w:r><w:r><w:t xml:space="preserve"> {{ (exceptions|selectattr('verdict', 'eq', 'FAIL')|map(attribute='id')|list)[:3]|join(', ') }}{{ ' and others' if run.count.failed &gt; 3 else '' }}. See Exceptions.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.count.inconclusive %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ run.count.inconclusive|counted('case is', 'cases are') }} inconclusive,</w:t></w:r><w:r><w:t xml:space="preserve"> for {{ protocol.reviewer or 'a reviewer' }} to examine. See Exceptions.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if accepted %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ accepted|length|counted('case') }} did not pass, as the approved protocol foresaw. See Known limitations.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.count.imported %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ run.count.imported|counted('result was', 'results were') }} imported, reported by a device or observed by a person, and not measured by this tool.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.count.carried %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ run.count.carried|counted('result was', 'results were') }} carried forward from an earlier run, and not measured again.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unsuccessful %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ unsuccessful|length|counted('earlier run') }} of this protocol did not pass or did not finish. See Execution.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if not run.approval.independent %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The protocol was not independently approved.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.published is false %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The start of the run was not published before measuring.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.notices %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The run raised {{ run.notices|length|counted('notice') }}. See Execution.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if results and not (points or exceptions or accepted or run.count.imported or run.count.carried or unsuccessful or not run.approval.independent or run.published is false or run.notices) %}</w:t></w:r></w:p>
<w:p><w:r><w:t>None.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Signatures</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{{p signatures }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.stack %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set labels = dict([('os.name', 'Operating system'), ('cpu.model', 'Processor'), ('gpu.count', 'GPUs'), ('gpu.0.name', 'First GPU'), ('nvidia.driver', 'NVIDIA driver'), ('python.version', 'Python'), ('package.torch', 'torch'), ('package.numpy', 'NumPy')]) %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Stack tested</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for fact in run.stack %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ labels.get(fact.name, fact.name) }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ fact.value }}{{ ' (differs between the runs)' if fact.differs else '' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/><w:pageBreakBefore/></w:pPr><w:r><w:t>Contents</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Contents"/></w:pPr><w:r><w:t>{{ contents }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Exceptions</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if exceptions %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>These cases failed or are inconclusive. The command under each repeats it as a dry run, which is not evidence.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for result in exceptions[:20] %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{% cellbg fill.get(result.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.verdict }}{{ ' (' ~ result.reason ~ ')' if result.reason else '' }}: {{ result.id }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Test</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.title or result.test }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verifies</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.verifies|join(', ') or 'No requirement' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.expected }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.origin ~ ': ' if result.origin else '' }}{{ result.actual }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr if result.detail %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Detail</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.detail }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endif %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr if result.limitation %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Accepted because</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ result.limitation }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endif %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Device and evidence</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t xml:space="preserve">{{ result.device or 'Whole node' }}, </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ result.evidence }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>To reproduce</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ result.command }}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p else %}</w:t></w:r></w:p>
<w:p><w:r><w:t>No case failed or was inconclusive{{ ', other than the known limitations below' if accepted else '' }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if exceptions|length &gt; 20 %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Further exceptions</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t xml:space="preserve">To reproduce one: </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>qualify check {{ protocol.id }} --only CASE</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2300"/><w:gridCol w:w="2700"/><w:gridCol w:w="3440"/><w:gridCol w:w="1200"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Case</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3440" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for result in exceptions[20:] %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.expected }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.origin ~ ': ' if result.origin else '' }}{{ result.actual }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if result.detail %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>{{ result.detail }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1200" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{% cellbg fill.get(result.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.verdict }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if result.reason %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.reason }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if accepted %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Known limitations</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>These cases did not pass. The approved protocol accepts each as a known fault of the installed versions, or as one outside the intended use, so they do not decide the outcome.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1500"/><w:gridCol w:w="1550"/><w:gridCol w:w="3900"/><w:gridCol w:w="1750"/><w:gridCol w:w="940"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1500" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Case</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1550" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3900" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1750" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Accepted because</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="940" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for result in accepted %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1550" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.expected }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3900" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.origin ~ ': ' if result.origin else '' }}{{ result.actual }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if result.detail %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>{{ result.detail }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1750" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ result.limitation }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="940" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{% cellbg fill.get(result.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.verdict }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Results</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>Run {{ run.label }}, executed by {{ run.executor }} on {{ run.node }}, {{ run.started }} to {{ run.ended }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if matrices %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Tests of kernels</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t xml:space="preserve">These are counted by test, with the pass that came closest to its limit. Every result is inside this file as data, with expected, actual, device and evidence, under its signatures. This command writes them out as a table: </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>qualify retrieve "{{ document.id }} v{{ document.version }}" --data</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2600"/><w:gridCol w:w="2700"/><w:gridCol w:w="3340"/><w:gridCol w:w="1000"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2600" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Test</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3340" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1000" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for test in matrices %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2600" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.id }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ test.title }} </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>Verifies {{ test.verifies|join(', ') or 'no requirement' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for text in test.expected %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ text }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3340" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ test.origins|join('; ') ~ ': ' if test.origins else '' }}{{ test.count.passed|number }} of {{ test.count.total|counted('result') }} as expected{% if test.count.failed %}, {{ test.count.failed|number }} failed{% endif %}{% if test.count.inconclusive %}, {{ test.count.inconclusive|number }} inconclusive{% endif %}{% if test.count.accepted %}, {{ test.count.accepted|counted('known limitation') }}{% endif %}.{% if test.count.not_applicable %} {{ test.count.not_applicable|counted('case') }} did not apply.{% endif %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if test.closest %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>{{ test.closest.actual }}, in {{ test.closest.id.partition('/')[2] }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1000" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{% cellbg fill.get(test.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.verdict }}</w:t></w:r><w:r><w:t>{{ ', with known limitations' if test.count.accepted and test.verdict == 'PASS' else '' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if listed %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Other tests</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.kind == 'IQ' and listed|map(attribute='evidence')|unique|list|length == 1 and not listed[0].device %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t xml:space="preserve">Each result is about the whole node, and was judged from the inventory, whose SHA-256 hash begins with </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ listed[0].evidence[:12] }}</w:t></w:r><w:r><w:t>.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2900"/><w:gridCol w:w="2850"/><w:gridCol w:w="1700"/><w:gridCol w:w="890"/><w:gridCol w:w="1300"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2900" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Case</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2850" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="890" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verifies</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for result in listed %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2900" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.id }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ result.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2850" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.expected }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.origin ~ ': ' if result.origin else '' }}{{ result.actual }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="890" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.verifies|join(', ') or 'None' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(result.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.verdict }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if result.limitation %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>Known limitation</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p elif listed %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>Evidence is named by the first 12 digits of its SHA-256 hash.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2440"/><w:gridCol w:w="2400"/><w:gridCol w:w="2200"/><w:gridCol w:w="1300"/><w:gridCol w:w="1300"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2440" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Case</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Expected</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Actual</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Device, evidence</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for result in listed %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.id }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ result.title }} </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>Verifies {{ result.verifies|join(', ') or 'no requirement' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.expected }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.origin ~ ': ' if result.origin else '' }}{{ result.actual }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ result.device or 'Whole node' }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ result.evidence[:12] }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(result.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ result.verdict }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if result.limitation %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>Known limitation</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if inventory %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Inventory</w:t></w:r></w:p>
<w:p><w:r><w:t xml:space="preserve">The run read {{ inventory|length|counted('fact') }} from the target. All are inside this file as data, under its signatures, and are under change control where they are configuration. This command writes them out as a table: </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>qualify retrieve "{{ document.id }} v{{ document.version }}" --data</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if notable %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Caption"/><w:keepNext/></w:pPr><w:r><w:t>Facts that no test judged, and that identify the machine or deserve a look</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="4400"/><w:gridCol w:w="5240"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="4400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Fact</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="5240" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Value</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for fact in notable %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="4400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t xml:space="preserve">{{ fact.title }} </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>{{ fact.name }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="5240" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg 'FFF3D1' if fact.warning else 'FFFFFF' %}{{ fact.value|truncate(600) }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unreadable %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Caption"/><w:keepNext/></w:pPr><w:r><w:t>Facts that could not be read</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="4400"/><w:gridCol w:w="5240"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="4400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Facts</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="5240" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Why</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for group in unreadable %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="4400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ group.names|some(12) }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="5240" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ group.reason }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if figures %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Tables and charts</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for section in figures %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>{{ section.title }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for text in section.text %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>{{ text }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for exhibit in section.exhibits %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{{p exhibit }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for section in sections %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{{ section.title }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for text in section.text %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>{{ text }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for exhibit in section.exhibits %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{{p exhibit }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if not_applicable %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Cases that did not apply</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>The approved protocol states when each case applies. These were not run, and count neither for nor against the outcome.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2700"/><w:gridCol w:w="2700"/><w:gridCol w:w="4240"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Test</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Reason</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4240" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Cases</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for group in not_applicable %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ group.test }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ group.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ group.reason }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4240" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Small"/></w:pPr><w:r><w:t>{{ group.cases|join(', ') if group.cases|length &lt;= 6 else group.cases|length|counted('case') ~ ', such as ' ~ group.cases[0] }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Execution</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol approved by</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.approval.by }}, {{ run.approval.time }}{{ '' if run.approval.independent else ' (not independently approved)' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Approval entry</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ run.approval.entry }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr if run.devices|join(', ')|length &gt; 200 %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Devices</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.devices|join(', ') }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endif %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Run entry</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ run.entry }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Start published</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ 'No: the records have no remote, so nothing outside them shows whether a run was left out.' if run.published is none else 'Yes: the start reached the remote before measuring.' if run.published else 'No: the start did not reach the remote before measuring.' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Dry runs</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ run.dry_runs|number }} logged. A dry run is not evidence.</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for notice in run.notices %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Notice</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ notice }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Every formal run of this protocol on this target</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1900"/><w:gridCol w:w="1500"/><w:gridCol w:w="2300"/><w:gridCol w:w="2590"/><w:gridCol w:w="1350"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1900" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Run</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1500" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol version</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Started</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2590" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Executed by</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Outcome</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for attempt in run.attempts %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1900" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ attempt.label }}{{ ' (this run)' if attempt.label == run.label else '' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ attempt.protocol_version }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ attempt.started }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2590" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ attempt.executor }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(attempt.outcome, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ attempt.outcome }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>System and requirements</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.purpose %}</w:t></w:r></w:p>
<w:p><w:r><w:t>{{ protocol.purpose }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:r><w:t>The system is {{ system.name }}, of {{ system.risk }} GxP risk. {{ system.description }}</w:t></w:r></w:p>
<w:p><w:r><w:t>Intended use: {{ system.intended_use }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.requirements %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1400"/><w:gridCol w:w="4340"/><w:gridCol w:w="900"/><w:gridCol w:w="3000"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Requirement</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4340" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Text</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="900" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Risk</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3000" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Tests</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for item in protocol.requirements %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4340" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.text }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="900" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.risk|capitalize }}{{ ' (' ~ item.rating ~ ')' if item.rating else '' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3000" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.tests|length|counted('test') if item.tests|length &gt; 8 else item.tests|join(', ') or 'None: a gap' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p else %}</w:t></w:r></w:p>
<w:p><w:r><w:t>The protocol names no requirement.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.methods %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Methods</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1700"/><w:gridCol w:w="7940"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1700" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Method</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7940" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>How it measures and judges</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for method in protocol.methods %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1700" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ method.name }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7940" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ method.text }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Frozen inputs</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>Approval freezes the protocol, its requirements and its inputs by their SHA-256 hashes. A formal run refuses anything else.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol content</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ protocol.source }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr if protocol.probes %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Added to the inventory</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ protocol.probes }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endif %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.inputs %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="3500"/><w:gridCol w:w="6140"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="3500" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Code, model or data</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="6140" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>SHA-256</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for input in protocol.inputs %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="3500" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ input.name }}{{ ' (kept on the target)' if input.on_target else '' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="6140" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ input.sha256 }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p else %}</w:t></w:r></w:p>
<w:p><w:r><w:t>The protocol reads no code, model or data file.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Limits of the evidence</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The results hold for {{ run.node }}, on {{ run.devices|join(', ') }}, as configured during this run. No other node, device, version or setting was tested.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.kind == 'IQ' %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>An installation qualification compares facts, as the system reports them, with the specification. It does not show that the system computes correctly or fast enough.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.kind == 'OQ' %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>An operational qualification samples operations, precisions, shapes and layouts. A fault outside the protocol’s cases can go unseen, and speed under load is not shown.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if protocol.kind == 'PQ' %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>A performance qualification holds for the stated model, data and load. Other data, longer running and other work on the same machine can give other figures.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if run.count.imported %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Results that name another origin were judged from what this tool did not measure.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Times come from the clock of the computer that recorded them. Observations come from the target’s own software.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>This document is evidence. Whether the system is fit for its intended use is decided by the people who sign. It is no certificate, and makes no claim of compliance.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Document control</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1000"/><w:gridCol w:w="2300"/><w:gridCol w:w="2200"/><w:gridCol w:w="4140"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1000" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Version</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Date and time</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Author</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4140" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Reason</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for item in document.history %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1000" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.version }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.time }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.author }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4140" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.reason }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Issued by</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:t>{{ document.tool }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Root certificate</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ document.root }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>To check this file</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>qualify verify FILE --trust ROOT_CERTIFICATE</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>Obtain the root certificate from its owner, not from this document. Any edit, and saving the file again, breaks the signatures.</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:sectPr><w:headerReference w:type="default" r:id="rId4"/><w:footerReference w:type="default" r:id="rId5"/><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1300" w:right="1133" w:bottom="1200" w:left="1133" w:header="560" w:footer="480" w:gutter="0"/></w:sectPr>
</w:body></w:document>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/header1.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.header+xml"><pkg:xmlData>
<w:hdr xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if document.demonstration %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Mark"/></w:pPr><w:r><w:t>DEMONSTRATION: signed with throwaway keys, and not a record of qualification</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if logo or document.company %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Header"/></w:pPr><w:r><w:t xml:space="preserve">{{ logo }}{{ '  ' if logo else '' }}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ document.company }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Top"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="5640"/><w:gridCol w:w="4000"/></w:tblGrid>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="5640" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Header"/></w:pPr><w:r><w:t>{{ document.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="4000" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Header"/><w:jc w:val="right"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ document.number or document.id }}</w:t></w:r><w:r><w:t>, version {{ document.version }}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
</w:hdr>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/footer1.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.footer+xml"><pkg:xmlData>
<w:ftr xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tbl><w:tblPr><w:tblStyle w:val="Bottom"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="7640"/><w:gridCol w:w="2000"/></w:tblGrid>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="7640" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:r><w:t>{{ system.name|truncate(60) }}. Status and signatures: see the signature block.</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Footer"/><w:jc w:val="right"/></w:pPr><w:r><w:t xml:space="preserve">Page </w:t></w:r><w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText xml:space="preserve"> PAGE </w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r><w:r><w:t>1</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r><w:r><w:t xml:space="preserve"> of </w:t></w:r><w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText xml:space="preserve"> NUMPAGES </w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r><w:r><w:t>1</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
</w:ftr>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/styles.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.styles+xml"><pkg:xmlData>
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/><w:sz w:val="20"/><w:szCs w:val="20"/><w:lang w:val="en-GB"/></w:rPr></w:rPrDefault><w:pPrDefault/></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/><w:spacing w:before="0" w:after="100"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:spacing w:before="0" w:after="40"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3A5F"/><w:sz w:val="44"/><w:szCs w:val="44"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Subtitle"><w:name w:val="Subtitle"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:pBdr><w:bottom w:val="single" w:sz="12" w:space="6" w:color="1F3A5F"/></w:pBdr><w:spacing w:before="0" w:after="160"/></w:pPr><w:rPr><w:color w:val="44505C"/><w:sz w:val="26"/><w:szCs w:val="26"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:numPr><w:numId w:val="1"/></w:numPr><w:spacing w:before="300" w:after="100"/><w:outlineLvl w:val="0"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3A5F"/><w:sz w:val="28"/><w:szCs w:val="28"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Heading2"><w:name w:val="heading 2"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:spacing w:before="180" w:after="60"/><w:outlineLvl w:val="1"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3A5F"/><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Lead"><w:name w:val="Lead"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:spacing w:before="160" w:after="60"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3A5F"/><w:sz w:val="24"/><w:szCs w:val="24"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Caption"><w:name w:val="caption"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="80" w:after="80"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3A5F"/><w:sz w:val="18"/><w:szCs w:val="18"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Contents"><w:name w:val="Contents"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:numPr><w:numId w:val="2"/></w:numPr><w:spacing w:before="0" w:after="20"/></w:pPr><w:rPr><w:color w:val="1F3A5F"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="ListBullet"><w:name w:val="List Bullet"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:numPr><w:numId w:val="3"/></w:numPr><w:spacing w:before="0" w:after="50"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="Quote"><w:name w:val="Quote"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:pBdr><w:left w:val="single" w:sz="18" w:space="8" w:color="1F3A5F"/></w:pBdr><w:ind w:left="240"/></w:pPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Outcome"><w:name w:val="Outcome"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:spacing w:before="90" w:after="30"/></w:pPr><w:rPr><w:b/><w:sz w:val="30"/><w:szCs w:val="30"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="OutcomeText"><w:name w:val="Outcome Text"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="0" w:after="90"/></w:pPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="TableText"><w:name w:val="Table Text"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="35" w:after="35"/></w:pPr><w:rPr><w:sz w:val="18"/><w:szCs w:val="18"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Small"><w:name w:val="Table Small"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="15" w:after="15"/></w:pPr><w:rPr><w:sz w:val="14"/><w:szCs w:val="14"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Gap"><w:name w:val="Gap"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="0" w:after="0" w:line="120" w:lineRule="exact"/></w:pPr><w:rPr><w:sz w:val="8"/><w:szCs w:val="8"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Header"><w:name w:val="header"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="0" w:after="40"/></w:pPr><w:rPr><w:color w:val="44505C"/><w:sz w:val="17"/><w:szCs w:val="17"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Footer"><w:name w:val="footer"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="40" w:after="0"/></w:pPr><w:rPr><w:color w:val="44505C"/><w:sz w:val="17"/><w:szCs w:val="17"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Mark"><w:name w:val="Mark"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:pBdr><w:top w:val="single" w:sz="8" w:space="1" w:color="9C2A00"/><w:bottom w:val="single" w:sz="8" w:space="1" w:color="9C2A00"/></w:pBdr><w:shd w:val="clear" w:color="auto" w:fill="FFF3D1"/><w:spacing w:before="0" w:after="80"/><w:jc w:val="center"/></w:pPr><w:rPr><w:b/><w:color w:val="9C2A00"/><w:sz w:val="18"/><w:szCs w:val="18"/></w:rPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Tag"><w:name w:val="Template Tag"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:before="0" w:after="0"/></w:pPr><w:rPr><w:color w:val="7030A0"/><w:sz w:val="16"/><w:szCs w:val="16"/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Strong"><w:name w:val="Strong"/><w:qFormat/><w:rPr><w:b/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Quiet"><w:name w:val="Quiet"/><w:qFormat/><w:rPr><w:color w:val="55606B"/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Code"><w:name w:val="Code"/><w:qFormat/><w:rPr><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New" w:cs="Courier New"/><w:noProof/><w:sz w:val="15"/><w:szCs w:val="15"/></w:rPr></w:style>
<w:style w:type="table" w:customStyle="1" w:styleId="Record"><w:name w:val="Record"/><w:tblPr><w:tblBorders><w:top w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/><w:left w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/><w:bottom w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/><w:right w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/><w:insideH w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/><w:insideV w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/></w:tblBorders><w:tblCellMar><w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style>
<w:style w:type="table" w:customStyle="1" w:styleId="Top"><w:name w:val="Top"/><w:tblPr><w:tblBorders><w:bottom w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/></w:tblBorders><w:tblCellMar><w:left w:w="0" w:type="dxa"/><w:right w:w="0" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style>
<w:style w:type="table" w:customStyle="1" w:styleId="Bottom"><w:name w:val="Bottom"/><w:tblPr><w:tblBorders><w:top w:val="single" w:sz="4" w:space="0" w:color="8C96A0"/></w:tblBorders><w:tblCellMar><w:left w:w="0" w:type="dxa"/><w:right w:w="0" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style>
</w:styles>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/numbering.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.numbering+xml"><pkg:xmlData>
<w:numbering xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:abstractNum w:abstractNumId="1"><w:multiLevelType w:val="singleLevel"/><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:pStyle w:val="Heading1"/><w:lvlText w:val="%1"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="480" w:hanging="480"/></w:pPr></w:lvl></w:abstractNum>
<w:abstractNum w:abstractNumId="2"><w:multiLevelType w:val="singleLevel"/><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:pStyle w:val="Contents"/><w:lvlText w:val="%1"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="480" w:hanging="480"/></w:pPr></w:lvl></w:abstractNum>
<w:abstractNum w:abstractNumId="3"><w:multiLevelType w:val="singleLevel"/><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="bullet"/><w:pStyle w:val="ListBullet"/><w:lvlText w:val="•"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="280" w:hanging="280"/></w:pPr></w:lvl></w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>
<w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>
<w:num w:numId="3"><w:abstractNumId w:val="3"/></w:num>
</w:numbering>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/settings.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.settings+xml"><pkg:xmlData>
<w:settings xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:hideSpellingErrors/><w:hideGrammaticalErrors/>
<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>
</w:settings>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/fontTable.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.wordprocessingml.fontTable+xml"><pkg:xmlData>
<w:fonts xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:font w:name="Calibri"><w:altName w:val="Carlito"/><w:family w:val="swiss"/><w:pitch w:val="variable"/></w:font>
<w:font w:name="Courier New"><w:family w:val="modern"/><w:pitch w:val="fixed"/></w:font>
</w:fonts>
</pkg:xmlData></pkg:part>
<pkg:part pkg:name="/word/theme/theme1.xml" pkg:contentType="application/vnd.openxmlformats-officedocument.theme+xml"><pkg:xmlData>
<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Record"><a:themeElements>
<a:clrScheme name="Record"><a:dk1><a:srgbClr val="000000"/></a:dk1><a:lt1><a:srgbClr val="FFFFFF"/></a:lt1><a:dk2><a:srgbClr val="1F3A5F"/></a:dk2><a:lt2><a:srgbClr val="E4E9EF"/></a:lt2><a:accent1><a:srgbClr val="1F3A5F"/></a:accent1><a:accent2><a:srgbClr val="9C2A00"/></a:accent2><a:accent3><a:srgbClr val="8C96A0"/></a:accent3><a:accent4><a:srgbClr val="FFF3D1"/></a:accent4><a:accent5><a:srgbClr val="FADBD8"/></a:accent5><a:accent6><a:srgbClr val="E6F2E6"/></a:accent6><a:hlink><a:srgbClr val="1F3A5F"/></a:hlink><a:folHlink><a:srgbClr val="1F3A5F"/></a:folHlink></a:clrScheme>
<a:fontScheme name="Record"><a:majorFont><a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/></a:majorFont><a:minorFont><a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/></a:minorFont></a:fontScheme>
<a:fmtScheme name="Record"><a:fillStyleLst><a:solidFill><a:schemeClr val="phClr"/></a:solidFill><a:solidFill><a:schemeClr val="phClr"/></a:solidFill><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:fillStyleLst><a:lnStyleLst><a:ln><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln><a:ln><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln><a:ln><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln></a:lnStyleLst><a:effectStyleLst><a:effectStyle><a:effectLst/></a:effectStyle><a:effectStyle><a:effectLst/></a:effectStyle><a:effectStyle><a:effectLst/></a:effectStyle></a:effectStyleLst><a:bgFillStyleLst><a:solidFill><a:schemeClr val="phClr"/></a:solidFill><a:solidFill><a:schemeClr val="phClr"/></a:solidFill><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:bgFillStyleLst></a:fmtScheme>
</a:themeElements></a:theme>
</pkg:xmlData></pkg:part>
</pkg:package>
