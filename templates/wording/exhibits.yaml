# Around tables and charts.
table: "Table {{ number }}. {{ caption }}"
figure: "Figure {{ number }}. {{ caption }}"
empty: None.
repeated: The same as Table {{ number }}.
