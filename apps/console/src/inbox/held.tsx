import { useLayoutEffect, useRef, useState, type ReactNode } from 'react';

interface Props {
  /** It stops growing too, and scrolls whatever does not fit. */
  isFixed: boolean;
  /** In pixels. */
  least?: number;
  children: ReactNode;
}

/** A box that never shrinks, so that nothing below it slides up under the pointer. */
export function Held({ isFixed, least = 0, children }: Props) {
  const content = useRef<HTMLDivElement>(null);
  const [contentHeight, setContentHeight] = useState(0);
  const [held, setHeld] = useState<number>();
  if (contentHeight > 0 && (held === undefined || (!isFixed && contentHeight > held))) {
    setHeld(Math.max(contentHeight, least));
  }

  useLayoutEffect(() => {
    const { current: element } = content;
    if (!element) return undefined;
    let windowWidth = innerWidth;
    function measure(): void {
      // Once a phone is turned, everything has moved, and the old height no longer fits the text.
      if (innerWidth !== windowWidth) setHeld(undefined);
      windowWidth = innerWidth;
      setContentHeight(element?.getBoundingClientRect().height ?? 0);
    }
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    addEventListener('resize', measure);
    return () => {
      observer.disconnect();
      removeEventListener('resize', measure);
    };
  }, []);

  const scrolls = isFixed && contentHeight > (held ?? Infinity);
  return (
    <div
      className="held"
      data-scrolls={scrolls || undefined}
      style={isFixed ? { height: held } : { minHeight: held }}
      tabIndex={scrolls ? 0 : undefined}
    >
      <div ref={content}>{children}</div>
    </div>
  );
}
