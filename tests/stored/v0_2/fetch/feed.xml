<rss version="2.0"><channel><title>Ellery Gazette</title>
<item><title>Boats stay in</title><link>http://127.0.0.1:36377/boats</link><guid>urn:gazette:boats</guid><description>The dispute continues.</description><pubDate>Wed, 04 Mar 2026 10:00:00 GMT</pubDate></item>
<item><title>New ferry arrives</title><link>http://127.0.0.1:36377/ferry</link><guid>urn:gazette:ferry</guid><description>Passengers praised the crossing.</description><pubDate>Wed, 04 Mar 2026 10:00:00 GMT</pubDate></item>
</channel></rss>
