/** A fault that people word one way, and programs another. */
export interface Symptom {
  said: RegExp
  printed: RegExp
}

export const SYMPTOMS: readonly Symptom[] = [
  {
    said: /\b(?:disk|volume|file ?system|partition|storage|pvc)s?\b[^.,]{0,40}\b(?:full(?! (?:table|scan))|filled|fills|exhaust)|\b(?:full|fill(?:ed|s|ing)(?: up)?(?: the| its)?)(?: \w+)? (?:disk|volume|partition)|out of (?:disk|space|storage)|\bno free (?:disk|space|bytes)|(?:磁盘|硬盘|存储|数据盘|卷)[^，。]{0,10}(?:满|耗尽|空间不足)|[写占打]满了?(?:磁盘|数据盘)/i,
    printed: /no space left on device|\bENOSPC\b|disk (?:is )?full|disk quota exceeded|磁盘已满|空间不足/i,
  },
  {
    said: /\bOOM|out[ -]of[ -]memory|(?:exceed\w*|more than|hit|reached) (?:its |the )?(?:\w+ )?memory limit|内存(?:溢出|耗尽|不足|超限)/i,
    printed: /OOMKill(?:ed|ing)|out of memory|OutOfMemory|oom-kill|cannot allocate memory|内存溢出/i,
  },
  {
    said: /\bcert\w*[^.,]{0,40}\b(?:expir|lapsed|notAfter|no longer valid)|\b(?:expired|lapsed)(?: \w+){0,2} cert|证书[^，。]{0,8}(?:过期|到期|失效)/i,
    printed: /certificate (?:has |is )?expired|CERT_HAS_EXPIRED|证书已?过期/i,
  },
  {
    said: /\b(?:DNS|name resolution)\b[^.,]{0,30}(?:fail|broke|down)|(?:not|n't|failed to) resolve\b|(?:域名|DNS ?)解析[^，。]{0,4}(?:失败|异常)/i,
    printed: /no such host|NXDOMAIN|SERVFAIL|ENOTFOUND|could not resolve host|failure in name resolution/i,
  },
  {
    said: /\b(?:pool|connections)\b[^.,]{0,30}(?:exhaust|ran out|used up)|(?:out of|exhaust\w*(?: the| its)?) (?:\w+ )?connection|连接[池数][^，。]{0,6}(?:满|耗尽)/i,
    printed:
      /too many (?:connections|clients)|connection slots are reserved|pool (?:is )?exhausted|连接池已?(?:满|耗尽)/i,
  },
  {
    said: /port[^.,]{0,30}(?:conflict|clash|collision|taken|occupied|in use)|端口[^，。]{0,12}(?:冲突|占用)/i,
    printed: /address already in use|EADDRINUSE|have free ports|port is already allocated/i,
  },
  {
    said: /refus\w* (?:\w+ )?connections?|connections? (?:\w+ ){0,3}refused|拒绝连接|连接被拒/i,
    printed: /connection refused|ECONNREFUSED/i,
  },
  {
    said: /(?:out of|exhaust\w*|leak\w*) file (?:descriptor|handle)|file (?:descriptor|handle)s? (?:leak|ran out|exhaust)|(?:文件描述符|句柄)[^，。]{0,4}(?:耗尽|泄漏)/i,
    printed: /too many open files|\bEMFILE\b/i,
  },
  {
    said: /image[^.,]{0,40}(?:not be pulled|not exist|missing)|(?:not|n't|failed to) pull|镜像[^，。]{0,6}(?:拉取失败|不存在)|无法拉取/i,
    printed: /ImagePullBackOff|ErrImagePull|failed to pull image/i,
  },
  { said: /crash[ -]?loop|(?:反复|不断|频繁)(?:重启|崩溃)/i, printed: /CrashLoopBackOff|back-off restarting failed/i },
  { said: /rate[ -]limited|限流/i, printed: /too many requests|rate limit (?:exceeded|reached)|ThrottlingException/i },
  { said: /deadlock|死锁/i, printed: /deadlock (?:found|detected)|检测到死锁/i },
  {
    said: /(?:probe|health check)s?[^.,]{0,20}fail|fail\w* (?:\w+ ){0,2}(?:probe|health check)|(?:探针|健康检查)[^，。]{0,4}失败/i,
    printed: /(?:liveness|readiness|startup) probe failed/i,
  },
]

/** A place where evidence is kept. */
export interface Place {
  name: string
  /** How a rubric or a write-up names it. */
  said: RegExp
  /** In the stemmed name or arguments of a call that may read it. */
  asked: RegExp
  /** In a result that holds it, whatever the call was named. */
  printed: RegExp
}

export const LOG_LINE =
  /\d\d:\d\d:\d\d.{0,80}\b(?:INFO|WARN|WARNING|ERROR|FATAL|DEBUG)\b|"level" ?:|\blevel=\w|^[IWEF]\d{4} |^\[?(?:WARN|ERROR|FATAL)\b/m

export const PLACES: readonly Place[] = [
  {
    name: 'logs',
    said: /\blogs\b|\b(?:the|its|error|'s) (?:[\w-]+ )?log\b|日志/i,
    asked:
      / (?:\w*log|logql|journalctl|dmesg|loki|splunk|elasticsearch|kibana|stern) | (?:command|cmd) (?:sudo )?tail |日志/,
    printed: new RegExp(`${LOG_LINE.source}|"hits" ?:`, 'm'),
  },
  { name: 'events', said: /\bevents\b|事件/i, asked: / (?:event|describ) |事件/, printed: /^Events:|LAST SEEN/m },
  {
    name: 'metrics',
    said: /\b(?:metrics?|dashboards?)\b|指标|监控/i,
    asked: / (?:metric|prom\w*|grafana|datadog|cloudwatch|top|vmstat|iostat|mpstat|sar|9090|query rang) |指标|监控/,
    printed: /"resultType"|^# TYPE /m,
  },
  {
    name: 'traces',
    said: /(?<!stack )\btraces\b|调用链|链路追踪/i,
    asked: / (?:trac|span|jaeger|tempo|zipkin|16686) /,
    printed: /\bspan_?id\b/i,
  },
  {
    name: 'change history',
    said: /\b(?:git|commit|rollout|deploy|deployment|release|change) (?:history|log)\b|(?:变更|发布|提交)(?:记录|历史)/i,
    asked: / (?:git|gh|github|commit|history|chang|changelog|deploys|releas|argocd) /,
    printed: /^commit [\da-f]{7}|CHANGE-CAUSE/m,
  },
]
