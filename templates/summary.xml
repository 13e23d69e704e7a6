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
<w:p><w:pPr><w:pStyle w:val="Subtitle"/></w:pPr><w:r><w:t>{{ system.name }}, target {{ summary.target }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set fill = dict([('PASS', 'E6F2E6'), ('FAIL', 'FADBD8'), ('NOT APPLICABLE', 'F2F4F7')]) %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set met = requirements|selectattr('verdict', 'eq', 'PASS')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set gaps = requirements|selectattr('verdict', 'eq', 'NOT TESTED')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set unmet = requirements|selectattr('verdict', 'in', ['FAIL', 'INCONCLUSIVE'])|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set reworded = requirements|selectattr('reworded')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set untraced = tests|rejectattr('traced')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set unpassed = reports|rejectattr('run.verdict', 'eq', 'PASS')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set dependent = reports|rejectattr('run.approval.independent')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set unpublished = reports|selectattr('run.published', 'false')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set noticed = reports|selectattr('run.notices')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set accepted = reports|sum(attribute='run.count.accepted') %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set imported = reports|sum(attribute='run.count.imported') %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set unsuccessful = reports|sum(attribute='run.earlier', start=[])|reject('eq', 'PASS')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set exceptions = tests|selectattr('verdict', 'in', ['FAIL', 'INCONCLUSIVE', 'NOT TESTED'])|list %}</w:t></w:r></w:p>
<w:p><w:r><w:t>This report draws together the qualification runs on one target, traces each requirement to its tests, and records the conclusion.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="9640"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="Outcome"/></w:pPr><w:r><w:t>{% cellbg fill.get(summary.verdict, 'FFF3D1') %}Outcome: {{ summary.verdict }}{{ ', accepted with deviation' if summary.accepted else ', with known limitations' if accepted and summary.verdict == 'PASS' else '' }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for report in reports %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for said in report.run.outputs %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="OutcomeText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t xml:space="preserve">{{ said }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="OutcomeText"/></w:pPr><w:r><w:t>Runs passed: {{ reports|length - unpassed|length }} of {{ reports|length }}. Requirements whose tests passed: {{ met|length|number }} of {{ requirements|length|number }}.</w:t></w:r></w:p></w:tc>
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
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for report in reports[:6] %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ report.protocol.kind }} report</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ report.run.verdict }}</w:t></w:r><w:r><w:t>: {{ report.id }}, version {{ report.version }}, {{ report.run.count.passed|number }} of {{ report.run.count.total|counted('result') }} passed{{ ', carried forward from ' ~ report.run.label if report.carried else ', %s carried forward' % (report.run.count.carried|number) if report.run.count.carried else '' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr if reports|length &gt; 6 %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Further reports</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ reports|length - 6 }}, under Runs and reports</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endif %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Conclusion</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ summary.conclusion|truncate(300) or 'None has been written.' }}{{ ' (' ~ summary.concluded_by ~ ')' if summary.conclusion else '' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Open points</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for point in summary.points %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ point }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unpassed %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Runs that did not pass:</w:t></w:r><w:r><w:t xml:space="preserve"> {{ unpassed|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unmet %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Requirements with a failed or inconclusive test:</w:t></w:r><w:r><w:t xml:space="preserve"> {{ unmet|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if gaps %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Requirements that were not tested:</w:t></w:r><w:r><w:t xml:space="preserve"> {{ gaps|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if summary.missing %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Not part of this summary: {{ summary.missing|join(', ')|lower }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if summary.stack|selectattr('differs')|list %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>The runs were made on different stacks.</w:t></w:r><w:r><w:t xml:space="preserve"> See Stack tested.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if reworded %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Requirements reworded since their tests were approved: {{ reworded|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if untraced %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Tests that trace to no requirement: {{ untraced|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if accepted %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ accepted|counted('case') }} did not pass, and the approved protocols accept this as a known limitation.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if imported %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ imported|counted('result was', 'results were') }} imported, reported by a device or observed by a person, and not measured by this tool.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unsuccessful %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>{{ unsuccessful|length|counted('earlier run') }} did not pass or did not finish.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if dependent %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The protocol was not independently approved for: {{ dependent|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if unpublished %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The start was not published before measuring for: {{ unpublished|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if noticed %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Notices were raised in: {{ noticed|map(attribute='id')|join(', ')|truncate(160) }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if not (summary.points or unpassed or unmet or gaps or summary.missing or reworded or untraced or accepted or imported or unsuccessful or dependent or unpublished or noticed or summary.stack|selectattr('differs')|list) %}</w:t></w:r></w:p>
<w:p><w:r><w:t>None.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Signatures</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{{p signatures }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if summary.stack %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set labels = dict([('os.name', 'Operating system'), ('cpu.model', 'Processor'), ('gpu.count', 'GPUs'), ('gpu.0.name', 'First GPU'), ('nvidia.driver', 'NVIDIA driver'), ('python.version', 'Python'), ('package.torch', 'torch'), ('package.numpy', 'NumPy')]) %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Lead"/></w:pPr><w:r><w:t>Stack tested</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="2"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for fact in summary.stack %}</w:t></w:r></w:p></w:tc></w:tr>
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
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>These tests did not pass. Their reports give each case, expected beside actual.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1300"/><w:gridCol w:w="3490"/><w:gridCol w:w="1200"/><w:gridCol w:w="2300"/><w:gridCol w:w="1350"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3490" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Test</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verifies</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Results</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for test in exceptions %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.protocol }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3490" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.id }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ test.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1200" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.verifies|join(', ') or 'None' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.count.total|counted('result') }}: {{ test.count.passed|number }} passed, {{ test.count.failed|number }} failed, {{ test.count.inconclusive|number }} inconclusive{% if test.count.accepted %}, {{ test.count.accepted|counted('accepted as a known limitation', 'accepted as known limitations') }}{% endif %}.</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(test.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.verdict }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p else %}</w:t></w:r></w:p>
<w:p><w:r><w:t>No test failed or was inconclusive{{ ', known limitations aside' if accepted else '' }}.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if gaps %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>These requirements have no result.</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1300"/><w:gridCol w:w="7440"/><w:gridCol w:w="900"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Requirement</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Text</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="900" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Risk</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for item in gaps %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1300" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.text }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="900" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.risk|capitalize }}{{ ' (' ~ item.rating ~ ')' if item.rating else '' }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if accepted %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Known limitations</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for report in reports if report.run.count.accepted %}</w:t></w:r></w:p>
<w:p><w:r><w:t>{{ report.id }} lists the {{ report.run.count.accepted|counted('case') }} that {{ report.protocol.id }} accepts, each with its reason.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if report.protocol.limitations %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="3400"/><w:gridCol w:w="2400"/><w:gridCol w:w="3840"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="3400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Cases of {{ report.protocol.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Only on</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3840" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Why it is accepted</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for item in report.protocol.limitations %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="3400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.cases|join(', ') }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.versions }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3840" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.reason }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="3"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Conclusion</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if summary.conclusion %}</w:t></w:r></w:p>
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:t>In the words of {{ summary.concluded_by }}:</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Quote"/></w:pPr><w:r><w:t>{{ summary.conclusion }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p else %}</w:t></w:r></w:p>
<w:p><w:r><w:t>Nobody has written a conclusion.</w:t></w:r></w:p>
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
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Runs and reports</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2500"/><w:gridCol w:w="3400"/><w:gridCol w:w="2390"/><w:gridCol w:w="1350"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2500" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Report</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3400" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Run</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2390" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Results</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Outcome</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for report in reports %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="2500" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ report.id }}</w:t></w:r><w:r><w:t>, version {{ report.version }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ report.protocol.family }}: {{ report.protocol.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3400" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ 'Carried forward: ' if report.carried else '' }}{{ report.run.label }} of {{ report.protocol.id }} version {{ report.run.approval.version }}, by {{ report.run.executor }}, {{ report.run.started }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ report.run.node }}: {{ report.run.devices|join(', ') }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t xml:space="preserve">Entry </w:t></w:r><w:r><w:rPr><w:rStyle w:val="Code"/><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/></w:rPr><w:t>{{ report.run.entry[:16] }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2390" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ report.run.count.total|counted('result') }}: {{ report.run.count.passed|number }} passed, {{ report.run.count.failed|number }} failed, {{ report.run.count.inconclusive|number }} inconclusive{% if report.run.count.accepted %}, {{ report.run.count.accepted|counted('accepted as a known limitation', 'accepted as known limitations') }}{% endif %}.</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>Not applicable: {{ report.run.count.not_applicable|number }}. Earlier runs: {{ report.run.earlier|join(', ')|lower or 'none' }}. Dry runs: {{ report.run.dry_runs|number }}.</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(report.run.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ report.run.verdict }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="4"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>System</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="2200"/><w:gridCol w:w="7440"/></w:tblGrid>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>System</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ system.name }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Description</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ system.description }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Intended use</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ system.intended_use }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr>
    <w:tc><w:tcPr><w:tcW w:w="2200" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>GxP risk</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="7440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ system.risk|capitalize }}</w:t></w:r></w:p></w:tc>
  </w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Traceability: requirements to tests</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1250"/><w:gridCol w:w="3440"/><w:gridCol w:w="850"/><w:gridCol w:w="2750"/><w:gridCol w:w="1350"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1250" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Requirement</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3440" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Text</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="850" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Risk</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2750" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Tests</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for item in requirements %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1250" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ item.id }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3440" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.text }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if item.reworded %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Quiet"/></w:rPr><w:t>Reworded since its tests were approved.</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="850" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ item.risk|capitalize }}{{ ' (' ~ item.rating ~ ')' if item.rating else '' }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="2750" w:type="dxa"/></w:tcPr>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set folded = item.tests|selectattr('plain')|list if summary.matrix or item.tests|length &gt; 12 else [] %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for protocol_id, passed in folded|groupby('protocol') %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ protocol_id }}: {{ passed|length|counted('test') }} passed</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p for test in item.tests if test not in folded %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.protocol }} {{ test.id }}: {{ test.verdict|lower }}{{ ', with a known limitation' if test.count.accepted and test.count.accepted &lt; test.count.total else '' }}{{ ', not measured by this tool' if test.count.imported else '' }}{{ ', carried forward' if test.carried else '' }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endfor %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if not item.tests %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Gap: no result</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1350" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(item.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ item.verdict }}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Traceability: tests to requirements</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p set printed = tests|rejectattr('plain')|list if summary.matrix else tests %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if summary.matrix %}</w:t></w:r></w:p>
<w:p><w:r><w:t>{{ summary.matrix }} traces each of the {{ tests|length|counted('test') }}. {{ 'Those below did not pass, have a known limitation or trace to no requirement.' if printed else 'Each passed, and verifies a requirement.' }}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if printed %}</w:t></w:r></w:p>
<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/><w:tblLayout w:type="fixed"/></w:tblPr>
  <w:tblGrid><w:gridCol w:w="1250"/><w:gridCol w:w="3890"/><w:gridCol w:w="1800"/><w:gridCol w:w="1100"/><w:gridCol w:w="1600"/></w:tblGrid>
  <w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1250" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Protocol</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3890" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Test</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1800" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verifies</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1100" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/><w:jc w:val="right"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Passed</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1600" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E4E9EF"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:keepNext/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Verdict</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr for test in printed %}</w:t></w:r></w:p></w:tc></w:tr>
  <w:tr><w:trPr><w:cantSplit/></w:trPr>
    <w:tc><w:tcPr><w:tcW w:w="1250" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.protocol }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="3890" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.id }}</w:t></w:r><w:r><w:t xml:space="preserve"> {{ test.title }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1800" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.verifies|join(', ') or 'Gap: no requirement' }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if test.unknown %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>Gap: {{ test.unknown|join(', ') }} is not a requirement</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1100" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="right"/></w:pPr><w:r><w:t>{{ test.count.passed|number }} of {{ test.count.total|number }}</w:t></w:r></w:p></w:tc>
    <w:tc><w:tcPr><w:tcW w:w="1600" w:type="dxa"/></w:tcPr>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{% cellbg fill.get(test.verdict, 'FFF3D1') %}</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Strong"/></w:rPr><w:t>{{ test.verdict }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p if 0 &lt; test.count.accepted &lt; test.count.total %}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="TableText"/></w:pPr><w:r><w:t>{{ test.count.accepted|counted('known limitation') }}</w:t></w:r></w:p>
      <w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p></w:tc>
  </w:tr>
  <w:tr><w:tc><w:tcPr><w:tcW w:w="9640" w:type="dxa"/><w:gridSpan w:val="5"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%tr endfor %}</w:t></w:r></w:p></w:tc></w:tr>
</w:tbl>
<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>
<w:p><w:pPr><w:pStyle w:val="Tag"/></w:pPr><w:r><w:t>{%p endif %}</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Limits of the evidence</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>The results hold for the nodes, devices and configuration named above, at the time of each run. No other configuration was tested, and a later change needs its own assessment.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Tests sample the system’s behaviour. A requirement passes when its tests pass; whether those tests are enough is a judgement for the people who approved the protocols.</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr><w:r><w:t>Cases that did not apply were not run. Each report lists them, with its methods and the limits of its own evidence.</w:t></w:r></w:p>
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
